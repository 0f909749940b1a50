import { chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listJobs } from "../../../src/engine/records/job.ts";
import { openQueue } from "../../../src/integrations/fleet/queue/open.ts";
import { Store } from "../../../src/store/store.ts";
import { privatePostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { createWorld } from "../../support/world.ts";
import { machine, shopWithRemote } from "./crew.ts";

const decide = (decision, summary = "As I see it.") => `echo '${JSON.stringify({ decision, summary })}'`;

let server: ReturnType<typeof createWorld>;
let postgres: Awaited<ReturnType<typeof privatePostgres>>;

beforeAll(async () => {
  server = createWorld(() => "");
  postgres = await privatePostgres(server);
});
afterAll(() => server.dispose());

/** A runner with no agent of its own, and one other machine. */
function fleet(agentsOf) {
  const world = scratch();
  const { shop, remote } = shopWithRemote(world);
  const far = machine(world, "far", agentsOf(world.root));
  const queue = ["--queue", postgres.url];

  const filesUnder = (folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
  const jobs = (root?) => listJobs(new Store(world.desk), root).rows;

  async function leavesNothing(worker, ...outputs) {
    worker.child.kill("SIGTERM");
    const { stderr } = await worker.finished;
    await world.waitFor(() => world.processes().length === 0, "any detached runner to exit");
    expect(remote.git("for-each-ref", "refs/deskmoot")).toBe("");
    expect(readdirSync(join(world.desk, ".deskmoot/parcels"))).toEqual([]);

    const stored = filesUnder(world.desk).map((file) => readFileSync(file, "utf8"));
    expect([stderr, ...outputs, ...stored].join()).not.toContain(postgres.password);
  }
  return { world, shop, far, queue, jobs, leavesNothing };
}

test("a run is written, checked, returned and approved on a worker, and lands here", async () => {
  const { world, shop, far, queue, jobs, leavesNothing } = fleet((root) => ({
    coder: `grep -c "Say it twice" >/dev/null && echo again >> note.txt || echo $MACHINE > note.txt; env >&2`,
    critic: `cat > ${root}/heard
      if grep -q again note.txt; then ${decide("approved")}; else ${decide("changes_requested", "Say it twice")}; fi`,
  }));
  const worker = await far.work(postgres.url);
  shop.commit({ "unpushed.txt": "Only here.\n" });

  const check = "test -f unpushed.txt && echo checked on $MACHINE";
  const run = await world.cli(["run", "Write a note", "--check", check, "--merge", "--json", ...queue]);
  expect(run.json, run.stderr + worker.stderr).toMatchObject({ outcome: "merged" });
  expect(world.read("shop/note.txt")).toBe("far\nagain\n");
  expect(world.read("heard")).toContain("+again");

  const sent = jobs(run.json.root).filter(({ attempts }) => attempts.length > 0);
  expect(
    sent
      .map(({ action }) => action)
      .sort()
      .join(" "),
  ).toBe("check check implement implement review review");
  for (const { attempts } of sent)
    expect(attempts).toMatchObject([{ worker: expect.stringMatching(/^far/) }]);

  const checked = sent.find(({ action }) => action === "check");
  expect(world.read(checked.result.log)).toBe("checked on far\n");
  expect((await world.cli(["job", "logs", checked.id])).stdout).toContain("checked on far");
  await leavesNothing(worker, run.stdout, run.stderr);
});

test("a secret that a worker's driver commits never reaches the remote", async () => {
  const token = ["ghp", "a1b2C3".repeat(6)].join("_");
  const { world, far, queue, leavesNothing } = fleet((root) => ({
    coder: `grep -q "key.txt:1" && echo none > key.txt || { cp ${root}/token key.txt; echo kept > note.txt; }`,
    critic: decide("approved"),
  }));
  world.write({ token });
  const worker = await far.work(postgres.url);

  const run = await world.cli(["run", "Write a key", "--check", "true", "--merge", "--json", ...queue]);
  expect(run.json, run.stderr).toMatchObject({ outcome: "merged", rounds: 2 });
  expect(world.read("shop/key.txt") + world.read("shop/note.txt")).toBe("none\nkept\n");
  expect(world.checkout("shop.git").git("cat-file", "--batch", "--batch-all-objects")).not.toContain(token);
  await leavesNothing(worker);
});

slowTest("a backlog drains on a worker, each task from its dependency's code", async () => {
  const { world, shop, far, queue, leavesNothing } = fleet(() => ({
    coder: 'echo $MACHINE $(ls *.txt) > "$(ls | wc -l | tr -d " ").txt"',
    critic: decide("approved"),
  }));
  const worker = await far.work(postgres.url);
  await world.cli("task add --from-file -", { input: "- [ ] One (id: one)\n- [ ] Two (needs: one)\n" });

  const run = await world.cli(["run", "--ready", "--check", "true", "--merge", "--json", ...queue]);
  expect(run.json, run.stderr + worker.stderr).toMatchObject([{ outcome: "merged" }, { outcome: "merged" }]);
  expect(shop.git("grep", "far")).toMatch(/^\d.txt:far.*\n\d.txt:far .*\d.txt/);
  await leavesNothing(worker, run.stdout, run.stderr);
});

slowTest.each([
  ["a hook refused", "true"],
  ["a failed writer left", "exit 1"],
])("the hooks judge again the work that %s on a worker", async (_, ending) => {
  const { world, shop, far, queue, leavesNothing } = fleet((root) => ({
    coder: `[ $DESKMOOT_ACTION = review ] && ${decide("approved")} && exit
      if [ -f ${root}/mend ]; then rm secret.txt
      elif [ -f ${root}/began ]; then echo more >> note.txt; [ -f ${root}/again ] || ${ending}
      else touch ${root}/began; echo key > secret.txt; echo first > note.txt; ${ending}; fi`,
  }));
  for (const { path } of [shop, far.clone]) {
    const hook = join(path, ".git/hooks/pre-commit");
    world.write({ [hook]: "#!/bin/sh\n! git diff --cached --name-only --diff-filter=A | grep secret\n" });
    chmodSync(hook, 0o755);
  }
  const worker = await far.work(postgres.url);
  const flags = ["--check", "true", "--merge", "--json", ...queue];

  const first = await world.cli(["run", "Write a note", ...flags]);
  expect(first.json.outcome, first.stderr).not.toBe("merged");
  const goOn = () => world.cli(["run", "--task", `shop/${first.json.task}`, ...flags]);

  world.write({ again: "" });
  const second = await goOn();
  expect(second.json.reason, second.stderr).toContain("secret.txt");
  expect(shop.git("ls-files")).toBe("README.md");

  world.write({ mend: "" });
  const third = await goOn();
  expect(third.json, third.stderr).toMatchObject({ outcome: "merged" });
  expect(world.read("shop/note.txt")).toMatch(/^first\n/);
  expect(shop.git("log", "--full-history", "--oneline", "--", "secret.txt")).toBe("");
  await leavesNothing(worker);
});

test("an ignored file that was written on a worker is named and kept here, or there if it is large", async () => {
  const { world, far, queue, leavesNothing } = fleet(() => ({
    coder: `[ $DESKMOOT_ACTION = review ] && ${decide("approved")} && exit
      echo lib/ > .gitignore; mkdir -p web/lib; echo rate > web/lib/rates.js
      yes rate | head -n 500000 > web/lib/all.csv`,
  }));
  const worker = await far.work(postgres.url);

  const { stderr } = await world.cli(["run", "Add rates", "--check", "true", "--json", ...queue]);
  const copy = /web\/lib\/rates\.js\. Copies are in (.*?left-out\/[\w-]+)/.exec(stderr)?.[1];
  expect(copy, stderr).toContain(world.desk);
  expect(world.read(`${copy}/web/lib/rates.js`)).toBe("rate\n");
  const kept = /Its copies are in (.*?left-out\/[\w-]+) on /.exec(stderr)?.[1];
  expect(kept, stderr).toContain(far.home);
  expect(world.read(`${kept}/web/lib/all.csv`)).toHaveLength(2_500_000);
  await leavesNothing(worker);
});

slowTest("a coordinator's delegations go to the fleet, and their code is joined here", async () => {
  const leg = (id) => ({
    id,
    action: "implement",
    prompt: `Write ${id}`,
    ephemeral: { runtime: "hand", autonomy_policy: "workspace-write" },
  });
  const plan = { decision: "approved", summary: "Split.", delegations: [leg("left"), leg("right")] };
  const { world, shop, far, leavesNothing } = fleet(() => ({
    lead: `case "$DESKMOOT_ACTION $(cat)" in
        review*) ${decide("approved")} ;;
        *"delegations are back"*) echo Finished. ;;
        *) echo '${JSON.stringify(plan)}' ;;
      esac`,
    hand: `case "$(cat)" in "Write left"*) echo L > left.txt ;; *) echo R > right.txt ;; esac`,
  }));
  const worker = await far.work(postgres.url, "--jobs", "2");

  const args = [
    "orchestrate",
    "lead",
    "Write both",
    "--check",
    "cat left.txt right.txt",
    "--merge",
    "--json",
  ];
  const run = await world.cli(args, { env: { DESKMOOT_QUEUE: postgres.url } });
  expect(run.json, run.stderr + worker.stderr).toMatchObject({ outcome: "merged" });
  expect(shop.git("ls-files")).toBe("README.md\nleft.txt\nright.txt");
  await leavesNothing(worker, run.stdout, run.stderr);
});

test("a job waits for a worker, stops at Ctrl-C, and outlasts a killed runner and a restart", async () => {
  const { world, shop, far, queue, jobs, leavesNothing } = fleet((root) => ({
    coder: `echo turn >> ${root}/turns; until [ -f ${root}/go ]; do sleep 0.1; done; echo $MACHINE > note.txt`,
  }));
  world.agents({ coder: "echo This machine must not do it; exit 1" });
  const stages = [
    { name: "write", agent: "coder", type: "code", title: "Write a note" },
    { name: "local", run: "echo here > local.txt" },
  ];
  world.write({ "notes.yaml": dump({ name: "notes", stages }) });

  const lonely = world.start(["workflow", "run", join(world.root, "notes.yaml"), ...queue]);
  await world.waitFor(
    () => lonely.stderr.includes("No worker takes jobs of shop for coder") || lonely.child.exitCode !== null,
  );
  lonely.child.kill("SIGINT");
  expect((await lonely.finished).status, lonely.stderr).toBe(130);
  const watcher = await openQueue(postgres.url);
  expect(await watcher.backlog()).toEqual([]);
  await watcher.close();

  const worker = await far.work(postgres.url);
  const killed = world.start(["resume", "notes", ...queue]);
  await world.waitFor(() => world.exists("turns"));
  killed.child.kill("SIGKILL");
  await killed.finished;

  const bare = await world.cli("resume notes");
  expect(bare.status).toBe(1);
  expect(bare.stderr).toContain("--queue <url>");

  const { json } = await world.cli(["resume", "notes", "--detach", "--json", ...queue]);
  await postgres.restart();
  world.write({ go: "" });
  const ending = () => load(world.read(join(world.desk, "jobs", `${json.root}.yaml`))).end;
  await world.waitFor(ending);
  expect(ending()).toMatchObject({ outcome: "done" });

  const written = jobs(json.root).find(({ name }) => name === "write");
  expect(written.attempts).toHaveLength(1);
  expect(world.read("turns")).toBe("turn\n");
  expect(shop.git("show", `${written.result.commit}:note.txt`)).toBe("far");
  expect(world.read("shop/local.txt")).toBe("here\n");
  await leavesNothing(worker, lonely.stderr, killed.stderr, bare.stderr);
});

test("a returned commit never overwrites a person's edit, and is not paid for twice", async () => {
  const { world, shop, far, queue, jobs, leavesNothing } = fleet((root) => ({
    coder: `[ $DESKMOOT_ACTION = review ] && ${decide("approved")} && exit
      echo turn >> ${root}/turns; until [ -f ${root}/go ]; do sleep 0.1; done; echo far > README.md`,
  }));
  const worker = await far.work(postgres.url);
  const run = world.start(["run", "Reword it", "--check", "true", "--json", ...queue]);
  await world.waitFor(() => world.exists("turns"));

  const { root, place } = jobs().find(({ action }) => action === "implement");
  const { branch, worktree } = place;
  shop.git("worktree", "add", "--quiet", "-B", branch, worktree);
  world.write({ [join(worktree, "README.md")]: "Mine.\n", go: "" });

  const { json } = await run.finished;
  expect(json.reason).toContain("README.md");
  expect(world.read(join(worktree, "README.md"))).toBe("Mine.\n");

  world.checkout(worktree).git("restore", "README.md");
  const resumed = await world.cli(["resume", root, "--json", ...queue]);
  expect(resumed.json, resumed.stderr).toMatchObject({ outcome: "ready" });
  expect(world.read(join(worktree, "README.md"))).toBe("far\n");
  expect(world.read("turns")).toBe("turn\n");

  const again = await world.cli(["run", "--task", `shop/${resumed.json.task}`, "--merge", ...queue]);
  expect(world.read("shop/README.md"), again.stdout + again.stderr).toBe("far\n");
  await leavesNothing(worker);
});

slowTest("a timeout, a cancel and a bound on cost hold on a fleet", async () => {
  const { world, far, queue, jobs, leavesNothing } = fleet(() => ({}));
  const answer = {
    type: "result",
    is_error: false,
    subtype: "success",
    result: "Done.",
    session_id: "s",
    modelUsage: {
      model: {
        inputTokens: 1,
        outputTokens: 1,
        cacheReadInputTokens: 0,
        cacheCreationInputTokens: 0,
        costUSD: 2,
      },
    },
  };
  const models = [
    {
      id: "slow",
      runtime: "command",
      executable: "sh",
      args: ["-c", `echo half > begun.txt; touch ${world.root}/began; sleep 600`],
    },
    { id: "dear", runtime: "claude", executable: join(world.root, "dear") },
  ];
  const stages = [
    { name: "late", agent: "slow", title: "Wait", timeout: "1s" },
    { name: "first", agent: "dear", title: "Spend" },
    { name: "second", agent: "dear", title: "Spend more", from: "first" },
  ];
  world.write({
    dear: `#!/bin/sh\nread -r prompt; echo '${JSON.stringify(answer)}'\n`,
    [join(far.home, ".local/share/deskmoot/desk/models.yaml")]: dump({ models }),
    "bounded.yaml": dump({ name: "bounded", stages }),
    "endless.yaml": dump({ name: "endless", stages: [{ name: "wait", agent: "slow", title: "Wait" }] }),
  });
  chmodSync(join(world.root, "dear"), 0o755);
  const worker = await far.work(postgres.url, "--jobs", "2", "--lease", "6s");
  const start = (name, ...flags) =>
    world.start(["workflow", "run", join(world.root, name), ...flags, ...queue]);
  const named = (name) => jobs().find((job) => job.name === name);

  const bounded = await start("bounded.yaml", "--max-cost", "1").finished;
  expect(named("late")?.failure, bounded.stdout + worker.stderr).toMatchObject({ kind: "timeout" });
  expect(named("first").attempts).toMatchObject([{ usage: { cost_usd: 2 } }]);
  expect(named("second")).toMatchObject({ attempts: [], failure: { kind: "max-cost" } });

  rmSync(join(world.root, "began"), { force: true });
  const endless = start("endless.yaml");
  await world.waitFor(() => world.exists("began"));
  await world.cli(["job", "cancel", named("wait").id]);
  expect((await endless.finished).status).toBe(1);
  expect(named("wait").state).toBe("cancelled");
  await world.waitFor(() => worker.stderr.includes("so far is kept"));
  expect(worker.stderr).toContain("dropped");
  const kept = /so far is kept in .* as (\S+)\./.exec(worker.stderr)?.[1];
  expect(far.clone.git("show", `${kept}:begun.txt`), worker.stderr).toBe("half");
  await leavesNothing(worker);
});

test.for(["in a commit", "as files"])("the next worker keeps a killed worker's work %s", async (how) => {
  const { world, far, queue, leavesNothing } = fleet((root) => ({
    coder: `if [ -f ${root}/began ]; then echo whole > note.txt; exit; fi
      echo half > note.txt; touch ${root}/began; sleep 600`,
  }));
  const stages = [{ name: "write", agent: "coder", type: "code", title: "Write a note" }];
  world.write({ "notes.yaml": dump({ name: "notes", stages }) });
  const killed = await far.work(postgres.url, "--lease", "6s");
  const run = world.start(["workflow", "run", join(world.root, "notes.yaml"), ...queue]);
  await world.waitFor(() => world.exists("began"));
  killed.child.kill("SIGKILL");
  await killed.finished;
  // Without its records, as after a power cut, nothing can be committed.
  const [delivery] = readdirSync(far.deliveries).sort();
  if (how === "as files") rmSync(join(far.deliveries, delivery, "desk/jobs"), { recursive: true });

  const next = await far.work(postgres.url);
  expect((await run.finished).status, run.stderr).toBe(0);
  await leavesNothing(next);
  expect(readdirSync(far.deliveries)).toEqual([]);
  expect(far.clone.git("branch", "--list", "deskmoot-fleet/*")).toBe("");
  const ref = /so far is kept in .* as (\S+)\./.exec(next.stderr)?.[1];
  const copies = /Copies are in (\S+) on far/.exec(next.stderr)?.[1];
  const kept =
    how === "as files" ? world.read(`${copies}/note.txt`) : far.clone.git("show", `${ref}:note.txt`);
  expect(kept.trim(), next.stderr).toBe("half");
});

test("the experiments run on a worker too", async () => {
  const { world, shop, far, queue, jobs, leavesNothing } = fleet(() => ({
    coder: "echo 2 > limit.txt; echo 'grep 2 limit.txt' > test/limit.sh",
    critic: decide("approved"),
  }));
  const worker = await far.work(postgres.url);
  shop.commit({ "limit.txt": "1\n", "test/limit.sh": "grep 1 limit.txt\n" });

  const check = 'for each in test/*.sh; do sh "$each"; done';
  const { json } = await world.cli(["run", "Raise the limit", "--check", check, "--json", ...queue]);
  expect(json).toMatchObject({ outcome: "ready", evidence: { old_tests: "fail", new_tests: "fail" } });
  const experiments = jobs(json.root).filter(({ action }) => action === "experiment");
  expect(experiments.map(({ attempts }) => typeof attempts[0].worker)).toEqual([
    "string",
    "string",
    "string",
  ]);
  await leavesNothing(worker);
});
