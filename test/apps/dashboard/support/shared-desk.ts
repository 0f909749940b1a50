import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createWorld } from "../../../support/world.ts";
import { makeBusyDesk } from "./busy-desk.ts";

/** The first test of a run that asks makes the Desk, beside the run's build, and the others wait for it. */
export async function sharedDesk(program) {
  const folder = join(dirname(program), "../busy-desk");
  const outcome = join(folder, "outcome.json");

  if (isFirstToMake(folder)) {
    const world = createWorld(() => program, folder);
    const made = await makeBusyDesk(world).then(
      (ids) => ({ desk: world.desk, ids }),
      (error) => ({ failure: error.stack }),
    );
    writeFileSync(`${outcome}.part`, JSON.stringify(made));
    renameSync(`${outcome}.part`, outcome);
  }
  while (!existsSync(outcome)) await sleep(100);

  const { failure, ...made } = JSON.parse(readFileSync(outcome, "utf8"));
  if (failure) throw new Error(`The shared Desk could not be made. ${failure}`);
  return made;
}

function isFirstToMake(folder) {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if (error.code === "EEXIST") return false;
    throw error;
  }
}
