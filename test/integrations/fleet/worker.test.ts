import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { loadActions } from "../../../src/engine/registry.ts";
import { NO_AGENT } from "../../../src/integrations/fleet/payload.ts";
import { openQueue } from "../../../src/integrations/fleet/queue/open.ts";
import { admitPayload } from "../../../src/integrations/fleet/worker/offer.ts";
import { registry } from "../../../src/registry.ts";
import { privatePostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { machine, shopWithRemote } from "./crew.ts";

const POLICY = { copy: [], setup: [], teardown: [], check: [], allow: [] };

function payloadOf(job, more = {}) {
  const heading = { schema: "deskmoot/job/v1", id: "run-1.a", root: "run-1", name: "a", state: "ready" };
  return {
    schema: "deskmoot/parcel/v1",
    id: randomUUID(),
    project: "shop",
    job: { ...heading, needs: [], attempts: [], created_at: "2025-01-01T00:00:00Z", prompt: ["Go"], ...job },
    policy: POLICY,
    ...more,
  };
}

const actions = await loadActions(registry);

test("a payload gets no more than the worker's owner offered", () => {
  const projects = new Map([["shop", { project: { copy: [".env.test"], setup: ["make"] } }]]);
  const offer = { projects, agents: ["hand"], allowFull: false, agentsOnly: false };
  const ask = { action: "ask", agent: "hand" };
  const admit = (job, more, terms) => () =>
    admitPayload(payloadOf(job, more), { ...offer, ...terms }, actions);

  expect(admit(ask, { project: "bank" })).toThrow("not started for the project bank");
  expect(admit({ ...ask, agent: "other" })).toThrow("not started for the agent other");
  expect(admit({ ...ask, autonomy: "full" })).toThrow("not started for full autonomy");
  expect(admit({ ...ask, autonomy: "full" }, {}, { allowFull: true })().job.autonomy).toBe("full");
  expect(admit({ ...ask, place: { kind: "folder", path: "/srv" } })).toThrow("cannot name a folder");
  expect(admit({ ...ask, place: { kind: "commit", commit: "stash" } })).toThrow("not sent with it");
  expect(admit({ action: "land" })).toThrow("does not do the action land");
  expect(admit({ action: "run", command: "true" }, {}, { agentsOnly: true })).toThrow("shell commands");
  expect(admit(ask, { schema: "deskmoot/parcel/v2" })).toThrow("cannot read this job");
  expect(admit({ ...ask, fallbacks: ["other", "hand"] })().job.fallbacks).toEqual(["hand"]);

  const policy = { ...POLICY, copy: [".env"], setup: ["npm ci"] };
  expect(admit(ask, { policy })().policy).toMatchObject({ copy: [".env.test"], setup: ["npm ci"] });
  expect(admit(ask, { policy }, { agentsOnly: true })().policy.setup).toEqual(["make"]);
});

slowTest(
  "a worker stops a cancelled job, hands back, drains, and sets up each check anew",
  async () => {
    const world = scratch();
    const { shop } = shopWithRemote(world);
    const { url } = await privatePostgres(world);
    const queue = await openQueue(url);
    onTestFinished(() => queue.close());

    const script = 'echo $$ > "$HOME/held"; until [ -e "$HOME/go" ]; do sleep 0.1; done; echo answered';
    const one = machine(world, "one", { hand: script, other: "true" });
    const outcomeOf = async (id) => (await queue.outcomes([id])).get(id);
    const send = async (job, more) => {
      const payload = payloadOf(job, more);
      await queue.send({ project: "shop", agent: job.agent ?? NO_AGENT }, payload.id, payload);
      return payload.id;
    };
    const nextAgent = async () => {
      const pid = await world.waitFor(() => Number(world.read("one/held")));
      world.write({ "one/held": null });
      return pid;
    };

    const notOffered = await send({ action: "ask", agent: "other" });
    const first = await one.work(url, "--agent", "hand", "--lease", "9s");
    const cancelled = await send({ action: "ask", agent: "hand" });
    const stopped = await nextAgent();
    await queue.cancel(cancelled);
    await world.waitFor(() => !world.processes().includes(stopped));

    const job = await send({ action: "ask", agent: "hand" });
    const recalled = await nextAgent();
    first.kill("SIGTERM");
    await world.waitFor(() => first.stderr.includes("Draining"));
    first.kill("SIGTERM");
    expect((await first.finished).status).toBe(0);
    expect(world.processes()).not.toContain(recalled);
    expect((await outcomeOf(job)).state).toBe("queued");

    const second = await one.work(url, "--agent", "hand", "--jobs", "2");
    await nextAgent();
    second.kill("SIGTERM");
    await world.waitFor(async () => (await queue.workers())[0].state === "draining");
    const commit = shop.git("rev-parse", "HEAD");
    const check = { action: "check", command: "pwd", place: { kind: "commit", commit } };
    const more = {
      code: { commits: [commit] },
      policy: { ...POLICY, setup: ['echo ran >> "$HOME/setups"'] },
    };
    const checks = [await send(check, more), await send(check, more)];
    world.write({ "one/go": "" });
    expect(await second.finished).toMatchObject({ status: 0, stdout: "1 done, 0 failed.\n" });
    expect((await outcomeOf(job)).output.result.answer).toContain("answered");

    const third = await one.work(url, "--agent", "hand", "--until-idle");
    expect(await third.finished).toMatchObject({ status: 0, stdout: "2 done, 0 failed.\n" });
    expect((await outcomeOf(checks[1])).output.result).toMatchObject({ exit_status: 0 });
    expect(world.read("one/setups")).toBe("ran\nran\n");

    expect((await outcomeOf(notOffered)).state).toBe("queued");
    expect(await queue.workers()).toEqual([]);
    expect(readdirSync(one.deliveries)).toEqual([]);
  },
  180_000,
);
