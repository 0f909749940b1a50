import { join } from "node:path";
import { expect, test } from "vitest";
import { terminal } from "../../support/transcript.ts";
import { waitFor } from "../../support/wait-for.ts";
import { CHECK, decide, FIX, refused, scriptedShop } from "./scripted-shop.ts";

const plan = (step) =>
  `printf '## Plan\\n1. ${step}\\n## Assumptions\\n- It is per user.\\n## Questions\\n- Log it too?\\n'`;

test("a plan is revised and approved, and binds every candidate, the reviewer and later runs", async () => {
  const shop = scriptedShop();
  const { type } = terminal(shop);
  shop.next("coder", plan("Raise the limit."), plan("Lower the limit."));

  const flags = "--check 'sh check.sh' --plan --agent coder --agent critic";
  expect(await type(`deskmoot run 'Fix the limit' ${flags}`)).toMatchInlineSnapshot(`
    "Task shop/fix-the-limit-{id1}, on delivery/fix-the-limit-{id1} from main.
    Check: sh check.sh
    … try the base (sh check.sh)
    ✓ try the base (sh check.sh): it runs and passes
    … plan (coder)
    coder: A command has no read-only mode: it can write any file you can, though none reaches a branch.
    ✓ plan (coder)
    paused  shop/fix-the-limit-{id1}  Fix the limit
    The plan of coder waits for your approval.

      1. Raise the limit.

      Assumptions:
      - It is per user.

      Questions:
      - Log it too?

      branch  delivery/fix-the-limit-{id1}
      time    {time}
      usage   tokens and cost unknown
    next: deskmoot resume run-{run1} continue
          or have it revised: deskmoot resume run-{run1} answer "<your answer>"
    [exit 3]"
  `);
  expect(await shop.json(["resume", "answer", "<your answer>"])).toMatchObject({ exit: 2 });

  const revised = await shop.json(["resume", "answer", "Go lower"]);
  expect(revised).toMatchObject({ exit: 3, rounds: 0, commit: null });
  expect(revised.plan).toEqual({
    text: "1. Lower the limit.",
    assumptions: ["It is per user."],
    questions: ["Log it too?"],
    agent: "coder",
    approved: false,
  });
  expect(shop.heard("coder")).toMatch(/Go lower[\s\S]*Raise the limit/);

  const run = await shop.json(["resume", revised.root, "continue"]);
  expect(run).toMatchObject({ outcome: "ready", rounds: 1, plan: { approved: true } });
  const approved = /The approved plan[\s\S]*Lower the limit[\s\S]*Go lower/;
  for (const prompt of [shop.heard("coder"), shop.heard("critic", 1), shop.heard("critic")]) {
    expect(prompt).toMatch(approved);
  }

  shop.next("coder", "echo more >> limit.txt");
  expect(await shop.again(run, "More")).toMatchObject({ outcome: "ready" });
  for (const agent of ["coder", "critic"]) expect(shop.heard(agent)).toMatch(approved);
});

/** A script that says when it has begun, and then waits to be let go. */
function gate(shop, name) {
  const path = join(shop.root, name);
  return {
    script: `touch '${path}.reached'; until [ -f '${path}.open' ]; do sleep 0.05; done`,
    reached: () => waitFor(() => shop.exists(`${name}.reached`)),
    open: () => shop.write({ [`${name}.open`]: "" }),
  };
}

test("words during the review and an amendment during the landing are heard and reviewed before it lands", async () => {
  const shop = scriptedShop();
  const { type } = terminal(shop);
  const [review, landing] = [gate(shop, "review"), gate(shop, "landing")];
  shop.next("coder", FIX, "echo logged >> limit.txt", "echo amended >> limit.txt");
  shop.next("critic", `${review.script}; ${decide("approved")}`);
  shop.write({ "spec.md": "Ten a minute." });

  const check = `if [ -f moved.txt ]; then ${landing.script}; fi`;
  const running = shop.json(["run", "Fix the limit", "--check", check, "--rounds", "1", "--merge"]);
  await review.reached();
  const [{ project, id: task }] = (await shop.cli(["task", "list", "--json"])).json;
  const name = `${project}/${task}`;

  expect(await type(`deskmoot run --task ${name} 'Log it too' --rounds 5`)).toMatchInlineSnapshot(`
    "error: Task shop/fix-the-limit-{id1} is being run, so it takes feedback and --attach, but not --rounds.
    hint: Repeat the command without that, or first stop the run: deskmoot job cancel run-{run1}
    [exit 2]"
  `);
  expect(
    await type(`deskmoot run --task ${name} 'Log it too' --attach ${shop.root}/spec.md`),
  ).toMatchInlineSnapshot(`
    "steered  shop/fix-the-limit-{id1}
    Its driver hears this before the work is ready or lands, and the reviewer is told too.
    next: deskmoot job logs run-{run1} --follow"
  `);
  shop.repo.write({ "moved.txt": "" });
  shop.repo.git("add", ".");
  shop.repo.git("commit", "-m", "Move on");
  review.open();

  await landing.reached();
  const amended = await shop.json(["task", "amend", name, "--done-when", "It says amended"]);
  landing.open();

  const run = await running;
  expect(run).toMatchObject({ outcome: "merged", root: amended.steered, attachments: [{ name: "spec.md" }] });
  expect(run).toMatchObject({ rounds: 3, free_turns: 2 });
  expect((await shop.cli(["resume", run.root])).stdout).toMatch(/time .*, 1 round\n/);
  expect(shop.repo.read("limit.txt")).toBe("fixed\nlogged\namended\n");
  expect(shop.heard("coder", 1)).toContain("Log it too");
  expect(shop.heard("critic")).toMatch(/Done when\s+- It says amended[\s\S]*Log it too/);

  expect((await shop.cli(["status", "task", name])).stdout).not.toMatch(/coordinator|@shop/);
  const kept = join(shop.desk, run.attachments[0].path);
  expect((await shop.cli("gc --dry-run")).stdout).toMatch(/kept +attachment .*spec\.md/);
  await shop.cli("gc");
  expect(shop.exists(kept)).toBe(true);
  await shop.cli("gc --older-than 1ms");
  expect(shop.exists(kept)).toBe(false);
});

test("words that a stopped run never delivered keep its approved work from landing", async () => {
  const shop = scriptedShop();
  shop.next("coder", `${FIX}; echo mine > '${shop.repo.path}/limit.txt'`);
  const run = await shop.run("--merge");
  expect(run.outcome).toBe("paused");
  const name = `${run.project}/${run.task}`;

  await shop.json(["task", "amend", name, "--title", "Lift the limit"]);
  await shop.json(["task", "amend", name, "--title", "Fix the limit"]);
  expect(await shop.land(run)).toMatchObject(refused("unheard"));
  expect(await shop.again(run, "--no-merge")).toMatchObject({ outcome: "ready" });
  expect(shop.heard("coder")).toContain("The task was amended");
  expect(shop.heard("coder")).not.toContain("Lift the limit");
});

test("attachments are checked before anything starts, kept with the task and never committed", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "*.log\n" } });
  const { type } = terminal(shop);
  shop.repo.write({
    "my shot.gif": "GIF89a\u0001\0",
    "crash.log": "It fell.",
    "keys.log": `Fine\nghp_${"a1B2".repeat(9)}\n`,
    "big.log": "x".repeat(5 * 1024 ** 2 + 1),
  });

  const refusals = [];
  for (const file of ["nothing.png", ".", "big.log", "keys.log"]) {
    refusals.push(await type(`deskmoot run 'Fix it' --check true --attach ${file}`));
  }
  expect(refusals.join("\n")).toMatchInlineSnapshot(`
    "error: The attachment nothing.png does not exist.
    hint: A relative path starts from the current folder.
    [exit 1]
    error: The attachment . is a folder.
    hint: Give each file in it its own --attach.
    [exit 1]
    error: The attachment big.log is over the limit of 5 MB.
    hint: Scale it down, or attach only a part of it.
    [exit 1]
    error: The attachment keys.log holds what looks like a secret on line 2 (GitHub token).
    hint: An attachment is sent to the agent's model. Attach a copy without that value.
    [exit 1]"
  `);

  const goal = "Fix limit.txt as in 'my shot.gif', see crash.log.";
  const run = await shop.json(["run", goal, ...CHECK, "--attach", "my shot.gif"]);
  expect(run.stderr.match(/.*--attach.*/g)).toEqual([
    "warning: crash.log is ignored or not committed, so the agent will not see it. To hand it over, add: --attach crash.log",
  ]);
  expect(run).toMatchObject({
    files: [{ path: "limit.txt" }],
    attachments: [
      { name: "my-shot.gif", media_type: "image/gif", path: expect.stringMatching(/^\.deskmoot\//) },
    ],
  });
  expect(shop.read(join(shop.desk, run.attachments[0].path))).toBe("GIF89a\u0001\0");
  for (const agent of ["coder", "critic"]) expect(shop.heard(agent)).toContain("my-shot.gif");

  await shop.cli(["agent", "ask", "critic", "Why?", "--task", `shop/${run.task}`, "--attach", "crash.log"]);
  expect(shop.heard("critic")).toMatch(/my-shot\.gif[\s\S]*crash\.log\b/);
  const asJob = await shop.json(["agent", "ask", "critic", "Why?", "--attach", "crash.log"], {
    env: { DESKMOOT_JOB: `${run.root}.implement-1` },
  });
  expect(asJob).toMatchObject(refused("not-allowed"));
});
