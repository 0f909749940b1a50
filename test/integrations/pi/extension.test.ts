import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pendingMail } from "../../../src/desk/mail/queue.ts";
import { findObservation } from "../../../src/features/live-seats/pi-observation.ts";
import { dataOf, modelOf, RESULT, readBranch } from "../../../src/integrations/pi/transcript.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { CART, office } from "../../desk/mail/office.ts";
import { startPi } from "./real-pi.ts";
import { requestReplacement } from "./replacement.ts";

async function piOffice() {
  const world = office();
  const model = { move: { say: "Noted." } };
  const { entry, exchanges } = await realAgent(world, "pi", () => model.move);
  const extension = (await world.cli("pi extension-path")).stdout.trim();
  const seated = { ATDD_WORKFLOW_ROOT: world.desk, ATDD_WORKFLOW_SEAT: CART };

  return {
    ...world,
    model,
    exchanges,
    start: (options) => startPi(world, { entry, extension, env: seated, ...options }),
    pending: () => pendingMail(world.store, CART).map(({ message }) => message),
    heard: (text) => world.waitFor(() => exchanges.at(-1)?.conversation.raw.includes(text), text),
  };
}

test("mail wakes the real Pi, and outlives a failing model and a killed driver", async () => {
  const { start, post, pending, heard, model, exchanges, waitFor, store } = await piOffice();
  const early = post({ body: "Secret one", expectsResult: true });

  const driver = start();
  await waitFor(() => driver.runs() === 1);
  expect(exchanges).toHaveLength(1);
  expect(exchanges[0].conversation.prompts).toEqual([
    expect.stringContaining(`You sit in the seat ${CART}`),
    expect.stringMatching(new RegExp(`Totals.*deskmoot message read ${early.id}`)),
  ]);
  expect(pending()).toEqual([]);
  expect(findObservation(store, CART)).toMatchObject({ pid: driver.child.pid, model: "scripted/model" });

  model.move = { fail: 400 };
  const failed = post({ body: "Secret two" });
  await waitFor(() => driver.runs() === 2);
  model.move = { hang: true };
  const begun = post({ body: "Secret three" });
  await heard(begun.id);
  const unseen = post({ body: "Secret four" });
  driver.child.kill("SIGKILL");
  await driver.exited;
  expect(pending()).toEqual([failed.id, begun.id, unseen.id]);

  model.move = { say: "Noted." };
  const successor = start();
  await waitFor(() => successor.runs() === 1);
  const notices = exchanges.at(-1).conversation.prompts.slice(1);
  expect(notices).toEqual([failed, begun, unseen].map(({ id }) => expect.stringContaining(id)));
  expect(pending()).toEqual([]);
  expect(JSON.stringify(exchanges)).not.toContain("Secret");
  expect(successor.warnings()).toEqual([]);

  const { sessionId } = await successor.ask({ type: "get_state" });
  requestReplacement(store, CART, sessionId);
  expect(await successor.exited).toEqual([0, null]);
  expect(findObservation(store, CART)).toBeUndefined();
});

test("the real Pi is asked once for a handover, and /flow-wake swaps its model in one turn", async () => {
  const { start, put, write, home, exchanges, waitFor } = await piOffice();
  const file = join(home, ".pi/agent/models.json");
  const { scripted } = JSON.parse(readFileSync(file, "utf8")).providers;
  // Each scripted reply costs 107 tokens.
  const models = ["model", "strong"].map((id) => ({ id, contextWindow: 10_000, reasoning: true }));
  write({
    [file]: JSON.stringify({ providers: { scripted: { ...scripted, models } } }),
    [join(home, ".pi/agent/settings.json")]: JSON.stringify({ compaction: { enabled: false } }),
  });
  put("desk.yaml", { desk: "desk", context_handover: { threshold_percent: 1 } });
  const candidate = (id) => ({ id, executable: "pi", args: ["--provider", "scripted", "--model", id] });
  put("models.yaml", { models: [candidate("strong"), candidate("unknown")] });

  const pi = start({ args: ["--thinking", "high"] });
  await waitFor(() => pi.runs() === 1);
  expect(exchanges.at(-1).conversation.prompts.at(-1)).toContain("Write a handover now");

  await pi.type("/flow-wake unknown wake-01");
  await pi.type("/flow-wake strong wake-02");
  await waitFor(() => pi.runs() === 2);
  await pi.type("/flow-wake strong wake-02");
  await pi.type("/flow-wake strong wake-03");
  await waitFor(() => pi.runs() === 3);

  const branch = readBranch((await pi.ask({ type: "get_state" })).sessionFile);
  const target = { provider: "scripted", model: "strong", thinking: "high" };
  expect(branch.flatMap((entry) => dataOf(RESULT, entry) ?? [])).toEqual([
    {
      request_id: "wake-01",
      outcome: "failed",
      reason: "Pi does not know the model scripted/unknown. See those that it knows: pi --list-models",
    },
    { request_id: "wake-02", outcome: "swapped+woke", target },
    { request_id: "wake-02", outcome: "failed", reason: "The request id wake-02 was used before." },
    { request_id: "wake-03", outcome: "woke", target },
  ]);
  const swap = branch
    .slice(branch.findIndex(({ data }) => data?.request_id === "wake-02"))
    .filter(({ type }) => type !== "message");
  expect(swap.slice(0, 5).map(({ type, customType }) => customType ?? type)).toEqual([
    "flow-wake-request/v1",
    "model_change",
    "flow-wake-capability/v1",
    "flow-wake-result/v1",
    "atdd-flow-start",
  ]);
  expect(swap[4].details.request_id).toBe("wake-02");
  expect(modelOf(branch)).toEqual({ provider: "scripted", model: "strong" });
  expect(exchanges).toHaveLength(4);
  expect(exchanges[3].conversation.raw.match(/Write a handover now/g)).toHaveLength(1);
});
