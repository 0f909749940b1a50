import { spawnSync } from "node:child_process";
import { listJobs, readJob } from "../../src/engine/records/job.ts";
import { Store } from "../../src/store/store.ts";
import { scratch } from "../support/scratch.ts";

export const APPROVAL = '{"decision": "approved", "summary": "Price and tax are both there."}';

const CHECK = `test -f price.txt && test -f tax.txt && exit 0\necho "tax.txt is missing" >&2\nexit 1\n`;

/** A world with short waits, and a repository whose `sh check.sh` wants a price.txt and a tax.txt. */
export function shop(files = {}, { confined = false } = {}) {
  const world = scratch();
  const repository = world.repository({ "check.sh": CHECK, ...files });
  world.write({ [`${world.desk}/desk.yaml`]: "desk: desk\nlimits: { backoff: 10ms, retries: 2 }\n" });
  if (confined) delete world.env.DESKMOOT_SANDBOX;
  return { world, repository };
}

/** The whole records, oldest first. */
export async function jobsOf(world, action) {
  const desk = new Store(world.desk);
  const rows = listJobs(desk).rows.filter((row) => row.action === action);
  return rows.map(({ id }) => readJob(desk, id));
}

/** Anywhere in the world, so in throwaway worktrees too. */
export function filesNamed(world, pattern) {
  const { stdout } = spawnSync("find", [world.root, "-name", pattern], { encoding: "utf8" });
  return stdout.split("\n").filter(Boolean);
}
