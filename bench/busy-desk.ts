import { readdirSync } from "node:fs";
import { join } from "node:path";
import { encode } from "../src/store/yaml/document.ts";
import type { Bench } from "./bench.ts";
import { DRIVER, deskWithTasks, mixedTask } from "./tasks.ts";

const COUNT = 10_000;
const MESSAGES_A_THREAD = 5;
const NOTES = 2000;
const LABELS = 40;
const PROSE = "The cart loses its totals when a coupon expires during checkout, and the test must show it. ";

/**
 * Makes the default Desk one of 10,000 tasks, 10,000 jobs, 10,000 messages and 2,000 notes. The jobs, with a
 * task, a review and a seat for each six, are copies of one real `run --merge`, whose task this gives.
 */
export async function fillBusyDesk(bench: Bench): Promise<{ repository: string; task: string }> {
  const repository = bench.repository({ "change.js": "" }).path;
  const stencil = await recordRun(bench, repository);
  const runs = Math.ceil(COUNT / stencil.jobs);

  await deskWithTasks(bench, bench.desk, COUNT - runs, (number) => ({
    ...mixedTask(number),
    body: PROSE.repeat(6),
  }));
  for (let number = 1; number < runs; number++) bench.write(stencil.copy(number));
  for (let number = 0; number < COUNT / MESSAGES_A_THREAD; number++) addThread(bench, number);
  for (let number = 0; number < NOTES; number++) addNote(bench, number);

  // The tasks came with a bare project.
  bench.write({ [join(bench.desk, "work/shop/project.yaml")]: stencil.project });
  return { repository, task: stencil.task };
}

export const labelOf = (number: number) => `release-${number % LABELS}`;

async function recordRun(bench: Bench, repository: string) {
  bench.agents({
    driver: `echo "// $DESKMOOT_JOB" >> change.js; echo "${PROSE.repeat(3)}"`,
    reviewer: `echo '{"decision": "approved", "summary": "${PROSE.repeat(2)}"}'`,
  });
  const flags = ["--check", "node --check change.js", "--merge", "--workflow", labelOf(0), "--json"];
  const { stdout } = bench.measure([bench.program(), "run", "Fix the totals", ...flags], repository);
  const { root, task } = JSON.parse(stdout);

  // The ids of the run, its task and its seat all end in these digits.
  const digits = root.slice(-6);
  const files = readdirSync(bench.desk, { recursive: true, encoding: "utf8" })
    .filter((file) => /^(jobs|work)\/.*\.yaml$/.test(file) && file.includes(digits))
    .map((file) => [file, bench.read(join(bench.desk, file))]);

  function copy(number: number): Record<string, string> {
    const renumber = (text: string) =>
      text.replaceAll(digits, number.toString(16).padStart(6, "0")).replaceAll(labelOf(0), labelOf(number));
    return Object.fromEntries(
      files.map(([file, text]) => [join(bench.desk, renumber(file)), renumber(text)]),
    );
  }

  const jobs = files.filter(([file]) => file.startsWith(`jobs/${root}/`)).length;
  return { task, jobs, copy, project: bench.read(join(bench.desk, "work/shop/project.yaml")) };
}

const minute = (number: number) => new Date(Date.UTC(2026, 0, 1, 0, number)).toISOString();

function addThread(bench: Bench, number: number): void {
  const id = `T-${number}`;
  const participants = ["main@shop", DRIVER];
  const files = {
    [`${bench.desk}/threads/${id}/thread.yaml`]: encode({ id, participants, subject: "Cart" }),
  };

  for (let turn = 0; turn < MESSAGES_A_THREAD; turn++) {
    const message = {
      id: `M-${number}-${turn}`,
      from: participants[turn % 2],
      to: "all",
      created_at: minute(number * MESSAGES_A_THREAD + turn),
      body: PROSE.repeat(3),
    };
    files[`${bench.desk}/threads/${id}/${message.id}.yaml`] = encode(message);
  }
  bench.write(files);
}

function addNote(bench: Bench, number: number): void {
  const note = {
    schema: "deskmoot/note/v1",
    id: `N-${number.toString(16).padStart(12, "0")}`,
    workflow: labelOf(number),
    author: "operator",
    body: `Finding ${number}. ${PROSE}`,
    created_at: minute(number),
    remember: { project: "shop" },
  };
  bench.write({ [`${bench.desk}/workflows/journal/${note.workflow}/${note.id}.yaml`]: encode(note) });
}
