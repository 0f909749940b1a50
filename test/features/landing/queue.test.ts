import { realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { queueFile } from "../../../src/features/landing/queue/queue-file.ts";
import { inProcess } from "../../support/in-process.ts";
import { slowTest } from "../../support/size.ts";
import { scriptedShop } from "../run/scripted-shop.ts";

/**
 * Its check names itself by the `.part` files that it sees, waits while `hold/<name>` exists, and is red where
 * `left.part` meets `right.part`.
 */
function queueShop() {
  const shop = scriptedShop();
  shop.repo.commit({
    "check.sh": `name=$(ls | sed -n 's/\\.part$//p' | tr '\\n' +); name=\${name%+}
touch "${shop.root}/began/$name"
while [ -f "${shop.root}/hold/$name" ]; do sleep 0.05; done
if [ -f left.part ] && [ -f right.part ]; then echo left meets right; exit 1; fi\n`,
  });
  shop.write({ "began/.keep": "" });
  const queue = async () => (await shop.json(["status"])).queues?.[0].landings ?? [];

  return {
    ...shop,
    queue,
    hold: (name) => shop.write({ [`hold/${name}`]: "" }),
    release: (name) => shop.write({ [`hold/${name}`]: null }),
    began: (name) => shop.waitFor(() => shop.exists(`began/${name}`), `the check of ${name}`),
    landed: (branch = "main") =>
      shop.repo
        .git("log", "--first-parent", "--reverse", "--format=%(trailers:key=Deskmoot-Task,valueonly)", branch)
        .match(/(?<=shop\/).+/g),
    startLanding: ({ task }) => shop.start(["task", "land", "shop", task, "--json"]),

    /** Approved branches, one for each script of the driver. */
    async ready(scripts, ...flags) {
      const runs = [];
      for (const script of scripts) {
        shop.next("coder", script);
        runs.push(await shop.run(...flags));
      }
      const settings = `${shop.desk}/desk.yaml`;
      shop.write({ [settings]: `${shop.read(settings)}limits: { checks: 4 }\n` });
      return runs;
    },
  };
}

test("checks run ahead, landings keep their order, and a pair that fails together goes back to one driver", async () => {
  const shop = queueShop();
  const [left, right, other] = await shop.ready(["touch left.part", "touch right.part", "touch other.part"]);
  shop.repo.commit({ "a.part": "" });
  for (const name of ["a+left", "a+left+right", "a+left+other+right"]) shop.hold(name);

  const first = shop.startLanding(left);
  await shop.began("a+left");
  shop.next("coder", "mv right.part mended.part");
  const second = shop.start(["run", "--task", `shop/${right.task}`, "--merge", "--json"]);
  await shop.began("a+left+right");
  const shown = [];
  const call = inProcess(shop, { onProgress: (_, { detail }) => shown.push(detail) });
  const third = call(["task", "land", "shop", other.task]);
  await shop.began("a+left+other+right");

  // The third check is never released: it has to be stopped, and run again without the red change.
  shop.release("a+left+right");
  await shop.waitFor(async () => (await shop.queue())[2].state === "passed");
  expect((await shop.cli("status")).stdout).toMatch(
    new RegExp(
      `Merge queue for main\n.*${left.task} +checking\n.*${right.task} +red\n.*${other.task} +passed`,
    ),
  );
  expect([shop.landed(), shop.turns("coder")]).toEqual([null, 3]);

  await shop.waitFor(() =>
    shown.includes(`number 3 in the queue for main, waiting for shop/${right.task} to land or drop out`),
  );
  shop.release("a+left");
  for (const { finished } of [first, second]) expect((await finished).json.outcome).toBe("merged");
  expect((await third).output.outcome).toBe("merged");
  expect(shop.landed()).toEqual([left.task, other.task, right.task]);
  expect(shop.heard("coder")).toContain("left meets right");
  expect(shop.heard("critic")).toContain("mended.part");
  expect(await shop.queue()).toEqual([]);
});

slowTest(
  "a killed runner holds nobody up, causes no conflict, and takes a new place when resumed",
  async () => {
    const shop = queueShop();
    shop.repo.git("branch", "integration/cart");
    const scripts = ["touch one.part; echo one > limit.txt", "touch two.part; echo two > limit.txt"];
    const [one, two] = await shop.ready(scripts, "--base", "integration/cart");
    const main = shop.repo.commit({ "a.part": "" });
    shop.repo.git("branch", "--force", "integration/cart");
    shop.hold("a+one");

    const first = shop.startLanding(one);
    await shop.began("a+one");
    const second = shop.startLanding(two);
    await shop.waitFor(async () => (await shop.queue())[1].state === "conflict");
    first.kill("SIGKILL");
    expect((await second.finished).json.outcome).toBe("merged");

    expect(await shop.json(["resume", shop.task(one).run.root])).toMatchObject({
      outcome: "failed",
      reason: "The branch conflicts with integration/cart in limit.txt.",
    });
    expect([shop.landed("integration/cart"), shop.repo.git("rev-parse", "main")]).toEqual([[two.task], main]);
    await shop.waitFor(() => shop.processes().length === 0, "the obsolete check to be stopped");
  },
);

test("a queue that a power loss left unreadable holds nobody up", async () => {
  const shop = queueShop();
  const [only] = await shop.ready(["touch left.part"]);
  const file = await queueFile(shop.repo.path, "main");
  shop.write({ [file]: "\0\0\0\0" });

  expect(await shop.queue()).toEqual([]);
  await shop.json(["task", "land", "shop", only.task]);
  expect([shop.landed(), shop.exists(file)]).toEqual([[only.task], false]);
});

test("a commit by hand has the merge checked again, and a task blocked meanwhile drops out", async () => {
  const shop = queueShop();
  const [one, two] = await shop.ready(["touch one.part", "touch two.part"]);
  shop.repo.commit({ "a.part": "" });
  for (const name of ["a+one", "a+one+two", "a+b+one"]) shop.hold(name);

  const first = shop.startLanding(one);
  await shop.began("a+one");
  const second = shop.startLanding(two);
  await shop.began("a+one+two");
  const byHand = shop.repo.commit({ "b.part": "" });
  await shop.began("a+b+one+two");

  shop.amendTask(one, { blocker: "Wait for legal" });
  shop.release("a+b+one");
  expect((await first.finished).json).toMatchObject({ reason: expect.stringContaining("Wait for legal") });
  expect((await second.finished).json.outcome).toBe("merged");
  expect([shop.landed(), shop.repo.git("rev-parse", "main^")]).toEqual([[two.task], byHand]);
  expect([shop.exists("began/a+b+two"), shop.exists("shop/one.part")]).toEqual([true, false]);
});

test.each(["resume", "task land"])(
  "a squash cut short after the move is finished once by %s",
  async (way) => {
    const shop = queueShop();
    const [run] = await shop.ready(["echo mine > limit.txt"]);
    shop.amend("shop/project.yaml", { merge: "squash", commit_message: "fix: {title}" });

    // Landing runs no hook, so a `git` of our own tarries after the move.
    const git = realpathSync(`${shop.bin}/git`);
    shop.hold("move");
    shop.write({ "bin/git": null });
    shop.write({
      "bin/git": `#!/bin/sh
case " $* " in *" --ff-only "*) ;; *) exec ${git} "$@" ;; esac
${git} "$@" && touch "${shop.root}/began/move"
while [ -f "${shop.root}/hold/move" ]; do sleep 0.05; done\n`,
    });

    const runner = shop.startLanding(run);
    await shop.began("move");
    runner.kill("SIGKILL");
    shop.release("move");
    await runner.finished;
    expect(shop.task(run).status).toBe("review");

    // Merging the branch again would now conflict.
    const later = shop.repo.commit({ "limit.txt": "later\n" });
    const finished =
      way === "resume" ? await shop.json(["resume", shop.task(run).run.root]) : await shop.land(run);
    expect(finished).toMatchObject({ outcome: "merged" });
    expect([shop.repo.git("rev-parse", "main"), shop.task(run).status]).toEqual([later, "done"]);
    expect(shop.repo.git("log", "-1", "--format=%s|%p", "main^")).toMatch(/^fix: Fix the limit\|\w+$/);
  },
);
