import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { commandsIn } from "../../soak/hints.ts";
import { appendEntry } from "../../soak/ledger.ts";
import { wastedAnswers } from "../../soak/promises/attempts.ts";
import { gatherEvidence, noteDoneJobs } from "../../soak/promises/evidence.ts";
import { brokenPromises, PROMISES } from "../../soak/promises/promises.ts";
import { User } from "../../soak/user.ts";
import { furnish, openWorld } from "../../soak/world.ts";

test("the soak passes a sound world, and finds every promise broken in a spoilt one", async () => {
  const world = openWorld(inject("build").program);
  onTestFinished(() => world.close({ keep: false }));
  const user = new User(world);
  const thread = await furnish(world, "squash");
  const { root, task } = (await user.type(["run", "Do it", "--merge"])).json;
  await user.type(["gc"]);
  const seenDone = {};
  noteDoneJobs(world, seenDone);
  expect(brokenPromises(await gatherEvidence(world, user, seenDone))).toEqual([]);

  const { repository, desk, ledger } = world;
  const job = `${root}.implement-1`;
  const agent = world.spawn(["sh", join(world.root, "agents/first.sh")], {
    cwd: world.home,
    env: { DESKMOOT_JOB: job, DESKMOOT_ATTEMPT: "0", DESKMOOT_ACTION: "implement", ATDD_WORKFLOW_ROOT: desk },
  });
  await agent.finished;
  appendEntry(ledger, { event: "harmed", job: "another" });
  await user.save("unread", ["post", thread, "--from", "main@shop", "--body", "unread"]);
  await user.save("never written", ["status"]);
  user.mishaps.push("deskmoot run hung");
  world.write({ [join(desk, "jobs/run-torn.yaml")]: "schema: [", [join(desk, "work/.1.a.tmp")]: "" });
  repository.write({ "work/bad": "FLAW", ".git/packed-refs.lock": "" });
  repository.git("add", "work");
  repository.git("commit", "--message", `Again\n\nDeskmoot-Task: shop/${task}`, "work");
  rmSync(join(repository.path, ".env"));

  const broken = brokenPromises(await gatherEvidence(world, user, seenDone));
  expect([...new Set(broken.map((breach) => breach.split(":")[0]))]).toEqual(Object.keys(PROMISES));
  expect(broken.join("\n")).toMatch(/landed 2 times.*packed-refs.lock/s);
});

test("the commands in a hint are found, and its prose is not", () => {
  expect(commandsIn("If no Git is at work there: rm '/a b.lock'\nThen: deskmoot resume run-1")).toEqual([
    ["rm", "/a b.lock"],
    ["deskmoot", "resume", "run-1"],
  ]);
  expect(commandsIn("Free some space, and repeat the command.")).toEqual([]);
});

test.each([
  ["blocked began answered began freed", 0],
  ["began blocked answered freed began", 0],
  ["blocked freed began answered began", 1],
  ["began answered began blocked freed", 1],
])("only a disk fault that overlaps an attempt excuses asking again: %s", (events, wasted) => {
  const ledger = events.split(" ").map((event) => ({ event, job: "review", attempt: "1", folder: "tree" }));
  expect(wastedAnswers({ ledger })).toHaveLength(wasted);
});
