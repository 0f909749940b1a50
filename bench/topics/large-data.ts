import { randomBytes } from "node:crypto";
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { serve } from "../../test/apps/dashboard/support/serve.ts";
import { type Bench, createBench } from "../bench.ts";
import { megabytesOf, memoryRow, type Row, toMegabytes } from "../measure.ts";
import { gnuTime } from "../programs.ts";

const OUTPUT_BYTES = 200e6;
const FILE_BYTES = 300e6;

const EDIT = "echo more >> README.md";
const APPROVE = `echo '{"decision": "approved", "summary": "The change does what was asked."}'`;
const LINES = `yes 'Compiling module 1234 of the shop' | head -c ${OUTPUT_BYTES}; echo`;
const letters = (bytes: number) => `head -c ${bytes} /dev/zero | tr '\\0' x`;
const ENDLESS = letters(OUTPUT_BYTES);

const print = (event: object) => `echo '${JSON.stringify(event)}'`;
const toolResult = (content: string) =>
  JSON.stringify({
    type: "user",
    message: { content: [{ type: "tool_result", tool_use_id: "1", content }] },
  });
const SHORT_EVENTS = `yes '${toolResult("word ".repeat(180))}' | head -n ${OUTPUT_BYTES / 1000}`;

function longEvents(count: number): string {
  const [start, end] = toolResult("@").split("@");
  return `for n in $(seq ${count}); do printf '${start}'; ${letters(Math.ceil(OUTPUT_BYTES / count))}; echo '${end}'; done`;
}

interface Flood {
  name: string;
  /** What each prints before it does its part. */
  driver?: string;
  reviewer?: string;
  check?: string;
  /** The driver prints as Claude Code does. */
  events?: boolean;
  /** Its log is read too, while the driver is at work and so before the log is cut. */
  read?: boolean;
}

const FLOODS: Flood[] = [
  { name: "a driver's short lines", driver: LINES, read: true },
  { name: "a driver's endless line", driver: ENDLESS, read: true },
  { name: "a driver's stderr", driver: `(${LINES}) >&2` },
  { name: "a runtime's events of 1 KB", driver: SHORT_EVENTS, events: true, read: true },
  { name: "a runtime's events of 8 MB", driver: longEvents(25), events: true, read: true },
  { name: "a runtime's events of 15 MB", driver: longEvents(13), events: true },
  { name: "a runtime's one event", driver: longEvents(1), events: true },
  { name: "a reviewer's short lines, then its verdict", reviewer: LINES },
  { name: "a reviewer's endless line, which ends in its verdict", reviewer: ENDLESS },
  { name: "a check's short lines", check: LINES },
  { name: "a check's endless line", check: ENDLESS },
];

/** Each figure is of the largest process, Git's included. A case has a world of its own, to spare the disk. */
export default async function largeData(): Promise<Row[]> {
  const cases = [
    ...FLOODS.map((flood) => (bench: Bench) => floodRows(bench, flood)),
    ...(["binary", "text"] as const).flatMap((kind) =>
      [committedRows, addedRows].map((rows) => (bench: Bench) => rows(bench, kind)),
    ),
    selfCommittedRows,
    answerRows,
  ];

  const rows: Row[] = [];
  for (const measure of cases) {
    const bench = createBench();
    bench.confine();
    rows.push(...(await measure(bench).finally(bench.dispose)));
  }
  return rows;
}

function cliRow(bench: Bench, name: string, args: string[], cwd: string): Row & { stdout: string } {
  const { megabytes, ms, stdout } = bench.measure([bench.program(), ...args], cwd);
  return { ...memoryRow(name, `once, ${(ms / 1000).toFixed(1)} s`, megabytes), stdout };
}

async function floodRows(bench: Bench, flood: Flood): Promise<Row[]> {
  const { path } = bench.repository();
  const [printed, released, peak] = ["printed", "released", "run-peak"].map((name) => join(bench.root, name));
  const pause = `echo $DESKMOOT_JOB > ${printed}; until [ -e ${released} ]; do sleep 0.1; done`;
  const driver = [EDIT, flood.driver, flood.read && pause].filter(Boolean).join("\n");
  const reviewer = `${flood.reviewer ?? ""}\n${APPROVE}`;
  bench.agents({ driver: `${driver}\necho Changed.`, reviewer });
  if (flood.events) useRuntime(bench, driver);

  const run = ["run", "Say more", "--check", flood.check ?? "true", "--merge"];
  const live = bench.spawn([gnuTime(), "--format=%M", `--output=${peak}`, bench.program(), ...run]);
  const rows: Row[] = [];
  if (flood.read) {
    await bench.waitFor(() => bench.exists(printed) && bench.read(printed) !== "", "the driver's output");
    rows.push(...(await logRows(bench, bench.read(printed).trim(), path)));
    bench.write({ [released]: "" });
  }

  const { stdout, stderr } = await live.finished;
  if (live.child.exitCode !== 0) throw new Error(`The run with ${flood.name} failed.\n${stdout}${stderr}`);
  return [memoryRow(`200 MB: ${flood.name}`, "once", toMegabytes(Number(bench.read(peak)))), ...rows];
}

function useRuntime(bench: Bench, script: string): void {
  const start = print({ type: "system", subtype: "init", session_id: "1" });
  const end = print({ type: "result", subtype: "success", is_error: false, result: "Changed." });
  const executable = join(bench.bin, "printer");
  bench.write({
    [executable]: `#!/bin/sh\n${start}\n${script}\n${end}\n`,
    [join(bench.desk, "models.yaml")]: dump({
      schema: "atdd-workflow/models/v1",
      models: [
        { id: "driver", runtime: "claude", executable },
        {
          id: "reviewer",
          runtime: "command",
          executable: "sh",
          args: [join(bench.root, "agents/reviewer.sh")],
        },
      ],
    }),
  });
}

async function logRows(bench: Bench, job: string, cwd: string): Promise<Row[]> {
  const rows = ["logs", "show"].map((word): Row => {
    const { stdout: _, ...row } = cliRow(bench, `  job ${word}`, ["job", word, job], cwd);
    return row;
  });

  const server = await serve(bench, bench.desk);
  const headers = { Authorization: `Bearer ${new URLSearchParams(server.url.hash.slice(1)).get("token")}` };
  let cursor = "";
  for (let page = 0; page < 20; page++) {
    const response = await fetch(new URL(`/api/jobs/log?id=${job}${cursor}`, server.url), { headers });
    if (!response.ok) throw new Error(`The dashboard answered with ${await response.text()}`);
    const { piece } = await response.json();
    cursor = `&source=${piece.source}&before=${piece.start}`;
  }
  return [...rows, memoryRow("  the dashboard's log", "20 pages", megabytesOf(server.pid))];
}

/** Outside a task, the output is the job's answer. One so long is refused, after the job has stored its end. */
async function answerRows(bench: Bench): Promise<Row[]> {
  bench.agents({ talker: ENDLESS });
  const script = `"$0" agent ask talker 'Say all' 2>&1 | grep 'at most 64 MB'`;
  const { megabytes } = bench.measure(["sh", "-c", script, bench.program()], bench.repository().path);
  return [memoryRow("200 MB: the answer to agent ask", "once", megabytes)];
}

type Kind = "binary" | "text";

function writeLargeFile(path: string, kind: Kind): void {
  const lines = Buffer.from("2026-01-01,order 1234,two blue mugs and a tea pot\n".repeat(20_000));
  const fd = openSync(path, "w");
  for (let bytes = 0; bytes < FILE_BYTES; )
    bytes += writeSync(fd, kind === "text" ? lines : randomBytes(1e6));
  closeSync(fd);
}

/** Without compression an object is as large as its file, which is the worst case for Git's memory. */
function uncompressedRepository(bench: Bench): ReturnType<Bench["repository"]> {
  const repository = bench.repository();
  repository.git("config", "core.compression", "0");
  return repository;
}

/** A run that lands, and `task diff` of it. The reviewer approves only if its prompt names the file `named`. */
function landingRows(bench: Bench, name: string, cwd: string, driver: string, named: string): Row[] {
  bench.agents({ driver: `${driver}; echo Changed.`, reviewer: `grep -q ${named} && ${APPROVE}` });
  const run = cliRow(
    bench,
    name,
    ["run", "Make a change", "--check", "test -s data", "--merge", "--json"],
    cwd,
  );
  const { project, task } = JSON.parse(run.stdout);
  return [run, cliRow(bench, "  task diff", ["task", "diff", project, task], cwd)];
}

async function committedRows(bench: Bench, kind: Kind): Promise<Row[]> {
  const { path, commit } = uncompressedRepository(bench);
  writeLargeFile(join(path, "data"), kind);
  commit({});
  return [
    ...landingRows(bench, `300 MB of ${kind}, in the base`, path, EDIT, "README.md"),
    ...landingRows(bench, `300 MB of ${kind}, which the driver edits`, path, "echo more >> data", "b/data"),
  ];
}

async function addedRows(bench: Bench, kind: Kind): Promise<Row[]> {
  const { path } = uncompressedRepository(bench);
  const source = join(bench.root, "data");
  writeLargeFile(source, kind);
  return landingRows(bench, `300 MB of ${kind}, which the driver adds`, path, `cp ${source} .`, "data");
}

/** Its commit has to come back from the sandbox. The setting keeps the driver's own Git out of the figure. */
async function selfCommittedRows(bench: Bench): Promise<Row[]> {
  const { path } = uncompressedRepository(bench);
  const source = join(bench.root, "data");
  writeLargeFile(source, "binary");
  const git = "git -c core.bigFileThreshold=16m";
  const driver = `cp ${source} . && ${git} add data && ${git} commit --quiet --message 'Add data'`;
  return landingRows(bench, "300 MB of binary, which the driver commits", path, driver, "b/data");
}
