import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { dump } from "js-yaml";
import type { Page } from "playwright-core";
import { updateTask } from "../../src/desk/tasks/task.ts";
import { Store } from "../../src/store/store.ts";
import { writeWhole } from "../../src/store/write.ts";
import { DESKTOP, launchChromium } from "../../test/apps/dashboard/support/chromium.ts";
import { serve } from "../../test/apps/dashboard/support/serve.ts";
import type { Bench } from "../bench.ts";
import { addFinishedJobs, finishedJob } from "../jobs.ts";
import { medians, megabytesOf, memoryRow, type Row } from "../measure.ts";
import { deskWithTasks } from "../tasks.ts";

const COUNT = 10_000;
const SIZE = "10,000 jobs and tasks";
const PAGES = ["/", "/galaxy", "/workflows", "/workflows/team/release-1", "/tasks", "/jobs", "/seats"];

export default async function dashboard(bench: Bench): Promise<Row[]> {
  await deskWithTasks(bench, bench.desk, COUNT);
  addFinishedJobs(bench.desk, COUNT);
  const server = await serve(bench, bench.desk);
  const browser = await launchChromium();

  try {
    /** With an empty cache, as on a first visit. */
    async function visit<Result>(path: string, use: (page: Page) => Promise<Result>): Promise<Result> {
      const page = await browser.newPage({ viewport: DESKTOP });
      await page.goto(new URL(path + server.url.hash, server.url).href, { waitUntil: "commit" });
      return use(page).finally(() => page.close());
    }

    const loads = await medians(
      3,
      Object.fromEntries(PAGES.map((path) => [path, () => visit(path, usableAt)])),
    );
    const task = await visit("/tasks?q=bug-0", (page) => timeChange(page, (text) => renameTask(bench, text)));
    const job = await visit("/jobs", (page) => timeChange(page, (text) => renameJob(bench, text)));
    const diffPath = await taskWithLargeDiff(bench);
    const { diff } = await medians(3, { diff: () => visit(diffPath, diffUsableAt) });
    const scriptBytes = await visit("/", scriptSize);

    return [
      ...PAGES.map((path) => limitRow(`${path} is usable`, loads[path], 1000, "ms")),
      limitRow("a diff of 5,000 lines is usable", diff, 1000, "ms"),
      limitRow("a changed task shows", task, 250, "ms"),
      limitRow("a changed job shows", job, 250, "ms"),
      memoryRow("the server's memory", SIZE, megabytesOf(server.child.pid)),
      limitRow("the first page's script, gzipped", scriptBytes / 1000, 150, "kB"),
    ];
  } finally {
    await browser.close();
  }
}

function limitRow(name: string, cost: number, most: number, unit: string): Row {
  const result = `${cost.toFixed(0)} ${unit}`;
  return { name, measured: SIZE, result, target: `≤ ${most} ${unit}`, met: cost <= most };
}

/** The page's own clock, from the start of the navigation to the first frame with nothing left loading. */
async function usableAt(page: Page): Promise<number> {
  const at = await page.waitForFunction(
    () =>
      document.querySelector("main h1") && !document.querySelector('[aria-busy="true"]') && performance.now(),
  );
  if ((await page.locator('main [role="alert"]').count()) > 0)
    throw new Error(`${page.url()} shows a failure.`);
  return Number(await at.jsonValue());
}

/** Gives the address of a diff in which 2,500 lines of one file give way to 2,500 others. */
async function taskWithLargeDiff(bench: Bench): Promise<string> {
  const source = (call: string): string =>
    Array.from({ length: 2500 }, (_, at) => `export const price${at} = ${call}("item-${at}", ${at});\n`).join(
      "",
    );
  const repo = bench.repository({ "prices.ts": source("lookUp") }, { name: "prices" });
  bench.write({ "prices.ts": source("fetchPrice") });
  bench.agents({
    driver: `cp ${bench.root}/prices.ts . && echo '{"decision":"implemented","summary":"Done."}'`,
    reviewer: `echo '{"decision":"approved","summary":"Fine."}'`,
  });
  bench.confine();

  const { stdout, stderr } = await bench.cli(["run", "Fetch prices", "--check", "true", "--json"], {
    cwd: repo.path,
  });
  const { project, task } = JSON.parse(stdout);
  if (!task) throw new Error(`The run made no task.\n${stdout}${stderr}`);
  return `/tasks/${project}/${task}?at=prices.ts`;
}

/** To the first frame in which the diff has its lines in colour and its changed words. */
async function diffUsableAt(page: Page): Promise<number> {
  const at = await page.waitForFunction(
    () =>
      document.querySelector(".diff-line .hljs-keyword") &&
      document.querySelector(".diff-line mark") &&
      performance.now(),
  );
  return Number(await at.jsonValue());
}

/** From the end of a write to the first frame that holds its text. */
async function timeChange(page: Page, write: (text: string) => void): Promise<number> {
  await usableAt(page);
  const { change } = await medians(9, {
    async change(round) {
      const text = `changed-${round}`;
      const shown = page.waitForFunction(
        (sought) => document.body.textContent?.includes(sought) && Date.now(),
        text,
      );
      await sleep(500);

      write(text);
      const writtenAt = Date.now();
      return Number(await (await shown).jsonValue()) - writtenAt;
    },
  });
  return change;
}

function renameTask({ desk }: Bench, title: string): void {
  updateTask(new Store(desk), "shop", "bug-0", (task) => ({ ...task, title }));
}

function renameJob({ desk }: Bench, name: string): void {
  const { file, record } = finishedJob(COUNT - 1);
  writeWhole(join(desk, file), dump({ ...record, name, title: name }));
}

async function scriptSize(page: Page): Promise<number> {
  await usableAt(page);
  return page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith(".js"))
      .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
  );
}
