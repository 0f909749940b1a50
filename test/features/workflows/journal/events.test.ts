import { expect, test } from "vitest";
import { addNote } from "../../../../src/desk/journal/note.ts";
import { updateRun } from "../../../../src/engine/records/run.ts";
import { Store } from "../../../../src/store/store.ts";
import { LABEL, labelled } from "./world.ts";

const kinds = (events) => events.map(({ kind }) => kind);

test("events tell a job's life, the notes and what a run states, filtered by label and repository", async () => {
  const { ok, job, desk, repository } = await labelled();
  const stated = { id: "1", kind: "delegation_killed", at: new Date().toISOString(), message: "Stopped." };
  updateRun(new Store(desk), job.root, (run) => ({ ...run, events: [{ ...stated, job: job.id }] }));
  await ok(`job close ${job.id} --decision approved --summary Fine.`);
  await ok(`workflow note ${LABEL} Done.`);
  await ok(`job open --agent critic --repo ${repository().path} --workflow other`);
  await ok("workflow note other Begun.");

  expect(await ok(`events --workflow ${LABEL}`)).toMatchObject([
    { kind: "run_started", root: job.root, job: null },
    { kind: "job_created", job: job.id },
    { kind: "job_started" },
    { kind: "delegation_killed", job: job.id, message: "Stopped." },
    { kind: "job_done", message: "Draft the notes: approved. Fine." },
    { kind: "run_done" },
    { kind: "note", message: "Done." },
  ]);
  expect(kinds(await ok("events --repo shop"))).toEqual([
    "run_started",
    "job_created",
    "job_started",
    "note",
  ]);
});

test("a follower gets each event once, even a failure that was retried while it was stopped", async () => {
  const { ok, cli, start, waitFor, write, root, desk } = await labelled();
  write({ "flaky.yaml": "stages:\n  - { name: one, run: 'test -e mended' }\n" });
  const follower = start("events --follow --json");
  await waitFor(() => follower.stdout.includes("job_started"));

  follower.kill("SIGSTOP");
  expect((await cli("workflow run flaky.yaml", { cwd: root })).status).toBe(1);
  write({ mended: "" });
  expect((await cli("workflow run flaky.yaml", { cwd: root })).status).toBe(0);
  follower.kill("SIGCONT");

  await Promise.all([1, 2, 3].map((number) => cli(`workflow note ${LABEL} "Note ${number}"`)));
  await waitFor(() => follower.stdout.match(/Note \d/g).length >= 3);
  // As from a machine whose clock is behind.
  addNote(new Store(desk), { workflow: LABEL, body: "Late.", created_at: "2020-01-01T00:00:00Z" });
  await waitFor(() => follower.stdout.includes("Late."));

  follower.kill("SIGINT");
  const { status, stdout } = await follower.finished;
  const followed = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const byId = (a, b) => a.id.localeCompare(b.id);
  expect(status).toBe(130);
  expect(followed.toSorted(byId)).toEqual((await ok("events")).toSorted(byId));

  const endings = kinds(followed.filter(({ workflow }) => workflow === "flaky")).filter((kind) =>
    /^(job|run)_(failed|done)/.test(kind),
  );
  expect(endings).toEqual(["job_failed", "run_failed", "job_done", "run_done"]);
});
