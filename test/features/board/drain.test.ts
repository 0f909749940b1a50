import { expect } from "vitest";
import { addJob, listJobs } from "../../../src/engine/records/job.ts";
import { createRun, listRuns } from "../../../src/engine/records/run.ts";
import { planItem } from "../../../src/features/board/item.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";
import { size, slowTest } from "../../support/size.ts";

const JOBS = size({ usual: 150, full: 500 });

slowTest(
  `8 workers drain ${JOBS} jobs, each exactly once, while some are killed`,
  {
    timeout: 180_000,
  },
  async () => {
    const world = scratch();
    world.agents({ one: 'echo "$DESKMOOT_JOB" >> "$HOME/log"; sleep 0.05; echo done' });
    const desk = new Store(world.desk);
    const jobs = [];
    for (let number = 0; number < JOBS; number++) {
      const needs = number % 10 === 9 ? [jobs[number - 7]] : [];
      const item = { title: `Job ${number}`, type: "custom", priority: 1 + (number % 5), needs };
      const { run, job } = await planItem(desk, item, { cwd: world.home, env: world.env });
      jobs.push(addJob(desk, createRun(desk, run), job));
    }

    const started = () => world.read("home/log").trim().split("\n");
    const workers = Array.from({ length: 8 }, () => world.start("worker --until-idle"));
    for (let victim = 0; victim < 6; victim++) {
      await world.waitFor(() => started().length > (JOBS / 10) * (victim + 1));
      workers[victim].child.kill("SIGKILL");
      workers[victim] = world.start("worker --until-idle");
    }
    const endings = await Promise.all(workers.map(({ finished }) => finished));

    expect(endings.map(({ status }) => status)).toEqual(Array(8).fill(0));
    expect(started().sort()).toEqual(jobs.map(({ id }) => id).sort());
    expect(listJobs(desk).rows.filter(({ state }) => state !== "done")).toEqual([]);
    expect(listRuns(desk).rows.filter(({ end }) => end?.outcome !== "done")).toEqual([]);
    expect(desk.names("jobs/open.board")).toEqual([]);
  },
);
