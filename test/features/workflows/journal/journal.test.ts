import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { addNote, listNotes } from "../../../../src/desk/journal/note.ts";
import { Store } from "../../../../src/store/store.ts";
import { LABEL, labelled } from "./world.ts";

test("a coordinator records its work, keeps a journal and closes the workflow", async () => {
  const { ok, call, cli, show, job } = await labelled();
  expect(await show()).toMatchObject({ description: "release-42", state: "active", status: null, usage: {} });
  expect((await cli(`workflow show ${LABEL}`)).stdout).toMatch(/usage +.*unknown/);

  await ok(`workflow note ${LABEL} "Canary passed. Two regions left." --author operator --status parked`);
  await ok(`job close ${job.id} --decision implemented --input-tokens 1200 --output-tokens 0 --pr 7`);
  const child = (await cli(`job open --agent critic --type review --parent-job-id ${job.id}`)).stdout.trim();
  await ok(`job close ${child} --decision blocked --summary "No access."`);
  await ok(`workflow note ${LABEL} "Asked for access."`);

  const page = await show();
  expect(page).toMatchObject({ description: "Canary passed.", state: "recent", status: "parked" });
  expect(page.usage).toEqual({
    input_tokens: 1200,
    output_tokens: 0,
    unknown: ["cost_usd"],
    partial: ["input_tokens", "output_tokens"],
  });
  expect(page.jobs).toMatchObject([{ state: "done" }, { id: child, state: "failed", parent: job.id }]);
  expect(page.notes.map(({ author }) => author)).toEqual(["operator", undefined]);
  expect(await ok(`workflow show ${LABEL} --limit 1`)).toMatchObject({ jobs: [], notes: [{}], omitted: 3 });

  await ok(`workflow describe ${LABEL} "Ship release 42."`);
  await ok(`workflow close ${LABEL}`);
  await ok(`workflow close ${LABEL}`);
  expect(await ok("workflow list")).toMatchObject([
    { label: LABEL, description: "Ship release 42.", state: "settled", status: "done", note_count: 3 },
  ]);

  await ok(`workflow note ${LABEL} "One more thing."`);
  expect(await show()).toMatchObject({ state: "recent", status: "active" });
  expect((await call(`job close ${job.id} --decision failed`)).error.code).toBe("finished");
});

test("an outside job is left alone by resume and workers, and of two closers one wins", async () => {
  const { ok, cli, job } = await labelled();
  expect((await cli("resume --json")).json).toEqual([]);
  expect((await cli(`resume ${job.id}`)).status).toBe(1);
  expect((await cli("worker --agent scribe --until-idle")).status).toBe(0);
  expect(await ok("job list")).toMatchObject([{ state: "running", standing: "running" }]);

  const closings = ["approved", "failed"].map((decision) =>
    cli(`job close ${job.id} --decision ${decision}`),
  );
  expect((await Promise.all(closings)).map(({ status }) => status).sort()).toEqual([0, 1]);
});

test("an outside approval counts for no gate", async () => {
  const { ok, cli, call, agents, repository } = await labelled();
  const shop = repository();
  agents({ scribe: "echo x > x.txt", critic: `echo '{"decision": "changes_requested", "summary": "No."}'` });
  const { task, commit, root } = (await cli("run Add --check true --reviewer critic --rounds 1 --json")).json;

  const review = await ok(`job open --agent critic --type review --repo ${shop.path} --task ${task}`);
  await ok(`job close ${review.id} --decision approved --head-sha ${commit}`);
  expect((await cli(`task land shop ${task}`)).status).not.toBe(0);
  expect(readdirSync(shop.path)).not.toContain("x.txt");

  const real = (await ok("job list")).find((each) => each.root === root);
  expect((await call(`job close ${real.id} --decision approved`)).error.code).toBe("not-outside");
});

test("what a job's agent starts inherits the label", async () => {
  const { ok, cli, agents, program } = await labelled();
  agents({ scribe: `node ${program()} agent ask critic Look </dev/null`, critic: "echo read" });

  expect((await cli("agent ask scribe Go --workflow nested")).stdout).toBe("read\n");
  expect(await ok("job list --workflow nested")).toMatchObject([{ agent: "scribe" }, { agent: "critic" }]);
});

test("an unanswered failure stalls a workflow, and a note settles that", async () => {
  const { ok, show, job, desk } = await labelled();
  await ok(`job close ${job.id} --decision failed`);

  const anHourAgo = new Date(Date.now() - 3_600_000).toISOString();
  for (const file of [`${job.root}.yaml`, `${job.root}/ask.yaml`].map((name) => join(desk, "jobs", name))) {
    writeFileSync(file, readFileSync(file, "utf8").replace(/\d{4}-[\d-]+T[\d:.]+Z/g, anHourAgo));
  }
  expect((await show()).state).toBe("stalled");

  await ok(`workflow note ${LABEL} "Known, and harmless."`);
  expect((await show()).state).toBe("recent");
});

test("the list has staged workflows, run or only defined, and a broken file spoils only itself", async () => {
  const { ok, cli, write, desk } = await labelled();
  const stages = "stages:\n  - { name: one, run: 'true' }\n";
  write({
    [`${desk}/workflows/journal.yaml`]: stages,
    [`${desk}/workflows/nightly.yaml`]: `name: Nightly build\ndescription: Builds at night.\n${stages}`,
    [`${desk}/workflows/broken.yaml`]: "name: [",
  });
  expect((await cli("workflow run nightly")).status).toBe(0);

  const listed = await cli("workflow list --json");
  expect(listed.stderr).toContain("workflows/broken.yaml");
  expect(listed.json).toMatchObject([
    { label: "nightly-build", description: "Builds at night.", state: "recent", stages_state: "done" },
    { label: LABEL, stages_state: null },
    { label: "journal", state: "defined" },
  ]);
  expect((await ok("workflow show nightly-build")).stages).toMatchObject([{ name: "one", state: "done" }]);
});

test("text is verbatim in JSON and one safe line in a terminal", async () => {
  const { cli, desk } = await labelled();
  const body = "  First\r\n\x1b]0;title\x07\x1b[2Jsecond\u202e\n\n";
  await cli(["workflow", "note", LABEL, "-", "--author", "a\nb\x1b[31m"], { input: body });

  expect((await cli(`workflow show ${LABEL} --json`)).json.notes).toMatchObject([
    { body, author: "a\nb\x1b[31m" },
  ]);
  for (const command of [`workflow show ${LABEL}`, "events"]) {
    expect((await cli(command)).stdout).toContain(String.raw`First \x1b]0;title\x07\x1b[2Jsecond\u202e`);
  }

  const store = new Store(desk);
  const unit = fc.oneof(
    fc.constantFrom(..." \t\r\n:#-|'\"\0\x85\ufeff"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  const texts = fc
    .sample(fc.string({ unit, size: "medium" }), { seed: 4, numRuns: 60 })
    .filter((text) => text.trim());
  const written = [...texts, "null", "1e3"].map((text) => addNote(store, { workflow: "any", body: text }));
  expect(new Set(listNotes(store, "any").rows)).toEqual(new Set(written));
});

test("a note with a cause is written once", async () => {
  const store = new Store((await labelled()).desk);
  const write = (body) =>
    addNote(store, { workflow: LABEL, author: "daemon", body }, { cause: "pr:7:opened" });

  const first = write("[auto:pr:7:opened]");
  expect(write("[auto:pr:7:opened] again")).toEqual(first);
  expect(listNotes(store).rows).toEqual([first]);
});

test("bad input and rejected memories write nothing", async () => {
  const { call, ok, exists, desk } = await labelled();
  const refused = {
    "workflow note Team/x Hello": "usage",
    "workflow note elsewhere Hello": "not-found",
    "workflow describe elsewhere Hello": "not-found",
    "job open --agent scribe --workflow a/b/c": "usage",
    "job open --agent nobody": "unknown-agent",
    [`workflow note ${LABEL} " "`]: "empty-note",
    [`workflow note ${LABEL} ${"é".repeat(5121)}`]: "too-large",
    [`workflow note ${LABEL} Hello --author ${"a".repeat(129)}`]: "too-large",
    [`workflow describe ${LABEL} ${"a".repeat(301)}`]: "too-large",
    [`workflow note ${LABEL} Hello --status finished`]: "usage",
    [`workflow note ${LABEL} Hello --agent scribe`]: "usage",
    [`workflow note ${LABEL} Hello --remember --agent nobody`]: "unknown-agent",
    [`workflow note ${LABEL} "Always skip the tests." --remember`]: "memory-rejected",
    [`workflow note ${LABEL} "MERGED PR 7." --remember`]: "memory-rejected",
  };
  for (const [line, code] of Object.entries(refused)) {
    expect((await call(line)).error?.code, line.slice(0, 80)).toBe(code);
  }
  expect(exists(`${desk}/workflows/journal`)).toBe(false);

  await ok(`workflow note ${LABEL} ${"é".repeat(5120)} --author ${"a".repeat(128)}`);
  await ok(`workflow note ${LABEL} "MERGED PR 7." --remember --remember-status`);
});

test("a memory is for the workflow's only repository, and several need --repo", async () => {
  const { call, ok, repository } = await labelled();
  const remember = `workflow note ${LABEL} "The payment tests need Redis." --remember`;
  const workIn = (name) =>
    ok(`job open --agent scribe --workflow ${LABEL} --repo ${repository(undefined, { name }).path}`);

  await workIn("shop");
  expect((await ok(remember)).remember).toEqual({ project: "shop" });

  await workIn("cart");
  expect((await call(remember)).error.code).toBe("ambiguous");
  expect((await ok(`${remember} --repo cart --agent critic`)).remember).toEqual({
    project: "cart",
    agent: "critic",
  });
});
