import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jobFile } from "../../../src/engine/records/job.ts";
import { heldRun, shopWith } from "../status/world.ts";

test("a finished run can be listed, filtered, shown and read", async () => {
  const { cli, desk, write, root } = shopWith(
    `echo fixed > fix.txt; printf 'a \\033]0;title\\007 b\\n'; echo "to stderr" >&2`,
  );
  // Three bytes a character, so that some straddle the pieces that a log is read in.
  write({ "long.txt": "界".repeat(100_000) });
  const check = `cat ${join(root, "long.txt")}`;
  const run = (
    await cli(["run", "Fix it", "--check", check, "--setup", "echo installing", "--workflow", "w1", "--json"])
  ).json;

  const jobs = (await cli("job list --json")).json;
  const driver = jobs.find(({ action }) => action === "implement");
  const checker = jobs.find(({ action }) => action === "check");
  expect(driver).toMatchObject({
    agent: "coder",
    state: "done",
    workflow: "w1",
    parent: null,
    root: run.root,
    needs: [],
  });
  expect(checker).toMatchObject({ agent: null, result: { exit_status: 0 } });
  expect((await cli("job list --repo . --workflow w1 --state done --json")).json).toEqual(jobs);
  expect((await cli("job list --workflow other --json")).json).toEqual([]);
  expect((await cli("job list --repo nowhere")).status).toBe(1);

  expect((await cli(`job show ${driver.id}`)).stdout).toMatch(
    /Attempts\n {2}1 {2}coder.*Prompt\n.*Fix it.*Answer/s,
  );
  expect((await cli(`job show ${run.root}`)).stdout).toMatch(/passed.*approved.*deskmoot task land shop/s);

  const logs = (await cli(`job logs ${driver.id}`)).stdout;
  expect(logs).toBe(
    `== ${driver.id}, setup\ninstalling\n== ${driver.id}, attempt 1 (coder)\na \\x1b]0;title\\x07 b\nto stderr\n`,
  );
  expect((await cli(`job logs ${checker.id} --follow`)).stdout).toContain(`\n${"界".repeat(100_000)}\n`);

  // Only the job's action knows this field, so the file itself still reads.
  const file = join(desk, jobFile(checker.id));
  const whole = readFileSync(file, "utf8");
  writeFileSync(
    file,
    whole.replace("action: check", "action: land").replace("\nresult:\n", "$&  landing: 5\n"),
  );
  for (const line of ["job list", `job show ${checker.id}`, `job show ${run.root}`]) {
    expect(await cli(line)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(jobFile(checker.id)),
    });
  }
  expect((await cli("status")).status).toBe(0);
  writeFileSync(file, whole);

  expect((await cli(`job cancel ${driver.id} --json`)).json.error.code).toBe("finished");
  expect((await cli(`job cancel ${run.root} --json`)).json.error.code).toBe("finished");
  expect((await cli(`job show ${run.root}.nothing --json`)).json.error.code).toBe("not-found");
  expect((await cli("job logs ../../desk --json")).json.error.code).toBe("bad-name");

  write({ [join(desk, "jobs", run.root, "torn.yaml")]: "id: [" });
  const listed = await cli("job list --json");
  expect(listed.json).toHaveLength(jobs.length);
  expect(listed.stderr).toContain("torn.yaml");
});

test("following prints output as it comes, and ends with the job or the run", async () => {
  const { cli, start, waitFor, job, release } = await heldRun();
  const ofJob = start(`job logs ${job.id} --follow`);
  const ofRun = start(`job logs ${job.root} -f`);
  await waitFor(() => ofJob.stdout.includes("thinking") && ofRun.stdout.includes("thinking"));
  expect((await cli("status")).stdout).toMatch(/Running\n {2}shop\/.*\(coder\).*job logs run-/s);

  release();
  expect(await ofJob.finished).toMatchObject({
    status: 0,
    stdout: `== ${job.id}, attempt 1 (coder)\nthinking\nfinished\n`,
  });
  expect((await ofRun.finished).stdout).toMatch(/thinking\nfinished\n.*\nchecked\n.*approved/s);
});

test("a cancel ends the agent, and the command that it names finishes the work", async () => {
  const { cli, runner, job, release, processes } = await heldRun();

  const { next } = (await cli(`job cancel ${job.id} --json`)).json;
  expect((await runner.finished).status).toBe(1);
  expect(processes()).toEqual([]);
  expect((await cli(`job show ${job.id}`)).stdout).toMatch(/state +cancelled/);

  release();
  expect((await cli(next.replace("deskmoot ", ""))).status).toBe(0);
  expect((await cli(`job logs ${job.id}`)).stdout).toMatch(/attempt 1 .*thinking.*attempt 2 .*finished/s);
});

test("a job whose runner was killed does not look as if it were running", async () => {
  const { cli, start, waitFor, runner, job, release } = await heldRun();
  runner.kill("SIGKILL");
  await runner.finished;

  expect((await cli("job list")).stdout).toContain("unattended");
  const doctor = await cli("doctor");
  expect(doctor.status).toBe(0);
  expect(doctor.stdout).toMatch(/was interrupted.*has a live process, but no runner/s);

  const follower = start(`job logs ${job.id} --follow`);
  await waitFor(() => follower.stdout.includes("thinking"));
  release();
  expect(await follower.finished).toMatchObject({
    stdout: expect.stringContaining("finished"),
    stderr: expect.stringContaining(`deskmoot resume ${job.root}`),
  });

  for (const view of ["job list", `job show ${job.id}`, `job show ${job.root}`, "status"]) {
    const { stdout } = await cli(view);
    expect(stdout).toContain("interrupted");
    expect(stdout).not.toMatch(/running/i);
  }

  await cli(`job cancel ${job.root}`);
  expect((await cli("status --json")).json.attention).toMatchObject([
    { kind: "failed", next: `deskmoot resume ${job.root}` },
  ]);
});

test("a job that was cancelled after its runner died needs only one resume", async () => {
  const { cli, runner, job, release, processes } = await heldRun();
  runner.kill("SIGKILL");
  await runner.finished;

  await cli(`job cancel ${job.id}`);
  expect(processes()).toEqual([]);

  release();
  expect((await cli(`resume ${job.root} --json`)).json.outcome).toBe("ready");
});
