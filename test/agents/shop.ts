import { spawnSync } from "node:child_process";
import { scratch } from "../support/scratch.ts";

export const APPROVAL = '{"decision": "approved", "summary": "Price and tax are both there."}';

const CHECK = `test -f price.txt && test -f tax.txt && exit 0\necho "tax.txt is missing" >&2\nexit 1\n`;

/** A world with short waits, and a repository whose `sh check.sh` wants a price.txt and a tax.txt. */
export function shop(files = {}) {
  const world = scratch();
  const repository = world.repository({ "check.sh": CHECK, ...files });
  world.write({ [`${world.desk}/desk.yaml`]: "desk: desk\nlimits: { backoff: 10ms, retries: 2 }\n" });
  return { world, repository };
}

/** The whole records, oldest first. */
export async function jobsOf(world, action) {
  const rows = (await world.cli("job list --json")).json.filter((row) => row.action === action);
  return Promise.all(rows.map(async ({ id }) => (await world.cli(`job show ${id} --json`)).json));
}

/** Anywhere in the world, so in throwaway worktrees too. */
export function filesNamed(world, pattern) {
  const { stdout } = spawnSync("find", [world.root, "-name", pattern], { encoding: "utf8" });
  return stdout.split("\n").filter(Boolean);
}
