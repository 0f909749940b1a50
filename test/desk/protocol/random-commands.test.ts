import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CART, MAIN, shop } from "./shop.ts";
import { choices, modelled, stepFor, VERBS } from "./task-model.ts";

const SEEDED = { seed: 20260302, endOnFailure: true };

test("random task commands do what the rules say, and a refusal changes no file", async () => {
  const world = await shop();
  await world.must("spawn shop driver pay");
  const seen = new Set();

  const property = fc.asyncProperty(fc.array(choices, { minLength: 70, maxLength: 70 }), async (sequence) => {
    rmSync(join(world.desk, "work/shop/tasks"), { recursive: true, force: true });
    const tasks = {};

    for (const choice of sequence) {
      const { verb, line, allowed, apply } = stepFor(choice, tasks);
      seen.add(`${verb} ${allowed ? "allowed" : "refused"}`);
      await (allowed ? world.must(line) : world.refused(line));
      if (allowed) apply();

      const listed = await world.must("task list shop");
      expect(Object.fromEntries(listed.map((task) => [task.id, modelled(task)])), line).toEqual(tasks);
    }
    expect(await world.faults()).toEqual([]);
  });

  await fc.assert(property, { ...SEEDED, numRuns: 8 });
  expect([...seen].sort()).toEqual(VERBS.flatMap((verb) => [`${verb} allowed`, `${verb} refused`]).sort());
});

const SEATS = [MAIN, CART, "coordinator.pay@shop", "coordinator.ship@shop"];
const PARTICIPANTS = [MAIN, "coordinator.pay@shop", "coordinator.ship@shop"];

const letters = fc.record({
  kind: fc.constantFrom("post", "receipt", "result"),
  from: fc.constantFrom(...SEATS),
  to: fc.constantFrom("all", ...SEATS),
  asks: fc.boolean(),
  answering: fc.nat(),
});

test("random mail reaches only participants, and a result is owed until its recipient gives it", async () => {
  const world = await shop();
  for (const name of ["pay", "ship"]) await world.must(`spawn shop coordinator ${name}`);

  const property = fc.asyncProperty(fc.array(letters, { minLength: 40, maxLength: 40 }), async (sequence) => {
    const thread = (await world.must(`thread start --with ${PARTICIPANTS} --subject Plans`)).id;
    const posts = [];

    for (const { kind, from, to, asks, answering } of sequence) {
      const original = posts[answering % posts.length];
      if (kind === "post" || !original) {
        if (to === from) continue;
        const line = `post ${thread} --from ${from} --to ${to} --body Hello ${asks ? "--expects-result" : ""}`;
        const recipients = to === "all" ? PARTICIPANTS.filter((seat) => seat !== from) : [to];

        if ([from, ...recipients].some((seat) => !PARTICIPANTS.includes(seat))) await world.refused(line);
        else
          posts.push({
            id: (await world.must(line)).id,
            recipients,
            asks,
            owing: new Set(asks ? recipients : []),
          });
      } else {
        const line = `${kind} ${thread} ${original.id} --from ${from} --body Here`;
        const allowed = original.recipients.includes(from) && (kind === "receipt" || original.asks);

        await (allowed ? world.must(line) : world.refused(line));
        if (kind === "result") original.owing.delete(from);
      }
    }

    const { outstanding } = (await world.must("thread list")).find(({ id }) => id === thread);
    const owed = posts.filter(({ owing }) => owing.size > 0).map(({ id, owing }) => [id, [...owing]]);
    expect(Object.fromEntries(outstanding.map(({ message, owed_by }) => [message, owed_by]))).toEqual(
      Object.fromEntries(owed),
    );
  });

  await fc.assert(property, { ...SEEDED, numRuns: 4 });
});
