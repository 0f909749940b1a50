import { expect } from "vitest";
import { inOrder } from "../../agents/model-server.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { handoverText } from "../../desk/protocol/shop.ts";
import { slowTest } from "../../support/size.ts";
import { killAgent, liveWorld, settleClaudeIn } from "./live-world.ts";

const MAIN = "main@relay";
const DRIVER = "driver.price@relay";

const BRIEF = "Set the price that the coordinator names";
const HANDOVER = "The currency is in currency.txt, and is not committed.";
const LATE_MAIL = "The price is to be 42.";

/** Pi's model. What it does depends on its seat, and on the last thing that it was told. */
function piModel(world) {
  return (conversation) => {
    const told = conversation.prompts.at(-1);
    const [message] = /\bM-\d[\w-]+/.exec(told) ?? [];
    const [thread] = /\bT-\d[\w-]+/.exec(told) ?? [];
    const read = { run: `deskmoot message read ${message}` };
    const rest = { say: "Waiting." };

    if (conversation.prompts[0].includes(`seat ${MAIN}`)) {
      const start = `deskmoot thread start --with ${MAIN},${DRIVER} --subject Currency`;
      const ask = { run: `deskmoot post $(${start}) --expects-result --body 'Which currency?'` };
      if (told === "Ask the driver.") return inOrder(ask, rest)(conversation);
      return message ? inOrder(read, rest)(conversation) : rest;
    }

    const answer = { run: `deskmoot result ${thread} ${message} --body 'Euros, of course.'` };
    if (message) return inOrder(read, answer, rest)(conversation);
    if (told !== "Start the task.") return rest;
    return inOrder(
      { run: "deskmoot task start relay price" },
      { write: "currency.txt", content: "EUR\n" },
      { run: `deskmoot handover ${DRIVER} --file ${world.root}/handover.txt` },
      { hang: true },
    )(conversation);
  };
}

/** Claude Code's model knows the price only if the mail has reached it. */
function claudeModel(conversation) {
  const [, price] = /The price is to be (\d+)/.exec(conversation.raw) ?? [];
  if (!price || conversation.tools.length === 0) return { say: "Nothing to do." };
  if (conversation.raw.includes("The task is in review.")) return { say: "Goodbye." };

  const commit = "git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Price";
  return inOrder(
    { run: `echo ${price} > price.txt && ${commit}` },
    { run: "deskmoot task prove relay price --item 1 --proof 'price.txt has it'" },
    { run: "deskmoot task review relay price" },
    { say: "The task is in review." },
  )(conversation);
}

slowTest(
  "Pi answers its coordinator and is killed in mid-task, and Claude Code finishes from its seat",
  async () => {
    const world = liveWorld("relay");
    const { ok, json, tmux, waitFor, inTmux } = world;
    const pi = await realAgent(world, "pi", piModel(world));
    const claude = await realAgent(world, "claude", claudeModel);
    const heard = (model, text) =>
      waitFor(() => model.exchanges.find(({ conversation }) => conversation.raw.includes(text)), text);

    settleClaudeIn(world);
    world.write({ "handover.txt": handoverText(DRIVER, "H-1", "none", HANDOVER) });
    await ok(`init ${world.desk}`);
    await ok("project init relay");
    await ok(`project configure relay --repository ${world.repo.path} --worktree-root ${world.root}/trees`);
    await ok("spawn relay main main");
    await ok(`task add relay price --title '${BRIEF}' --coordinator ${MAIN} --done-when 'The price is set'`);
    await ok("spawn relay driver price --task price");

    const coordinator = (await json(`seat launch ${MAIN} ${inTmux}`)).pane;
    const { pane, cwd, agent } = await json(`seat launch ${DRIVER} ${inTmux}`);
    expect(agent).toBe("pi");
    await tmux.shows(coordinator, "Waiting.");
    await tmux.shows(pane, "Waiting.");

    // Nobody types into the driver's pane: the request wakes it, and its result wakes the coordinator.
    await tmux.enter(coordinator, "Ask the driver.");
    await waitFor(() =>
      pi.exchanges.some(
        ({ conversation: { prompts, toolResults } }) =>
          prompts.includes("Ask the driver.") && toolResults.join().includes("Euros, of course."),
      ),
    );
    await waitFor(async () => (await json(`open ${DRIVER}`)).mail.length === 0);

    await tmux.enter(pane, "Start the task.");
    await waitFor(() => pi.exchanges.some(({ move }) => move.hang), "Pi to be in mid-task");
    const thread = await ok(`thread start --with ${MAIN},${DRIVER} --subject Price`);
    await ok(`post ${thread} --from ${MAIN} --body '${LATE_MAIL}'`);
    expect(await world.refusal(`seat launch ${DRIVER} --agent claude ${inTmux}`)).toBe("live-agent");

    await killAgent(world, pane);
    await ok(`post ${thread} --from ${MAIN} --body 'Are you still there?'`);
    expect(await json(`seat launch ${DRIVER} --agent claude ${inTmux}`)).toMatchObject({ pane, cwd });

    const { conversation } = await heard(claude, HANDOVER);
    for (const text of [BRIEF, LATE_MAIL, "Are you still there?"]) expect(conversation.raw).toContain(text);
    await tmux.shows(pane, "The task is in review.");
    expect(await ok(`task done relay price --by ${MAIN}`)).toContain("done");

    const worktree = world.checkout(cwd);
    expect(worktree.git("show", "HEAD:price.txt")).toBe("42");
    expect(worktree.git("show", "HEAD:currency.txt")).toBe("EUR");

    // The new occupant is woken as the old one was.
    await ok(`post ${thread} --from ${MAIN} --body 'Well done, successor.'`);
    await heard(claude, "Well done, successor.");
    await waitFor(async () => (await json(`open ${DRIVER}`)).mail.length === 0);
  },
);
