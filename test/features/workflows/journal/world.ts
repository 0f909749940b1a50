import { inProcess } from "../../../support/in-process.ts";
import { scratch } from "../../../support/scratch.ts";

export const LABEL = "team/release-42";
export const UUID = "3f2b8c1e-5a47-4d09-9c3e-7b1a2d4e6f80";

/** A Desk with one open outside job under LABEL. `call` runs in this process, and `ok` expects it to succeed. */
export async function labelled() {
  const world = scratch();
  world.agents({ scribe: "echo written", critic: "echo read" });
  const call = inProcess(world);

  async function ok(line) {
    const { output, error } = await call(line);
    if (error) throw new Error(`${line}: ${JSON.stringify(error)}`);
    return output;
  }

  const job = await ok(`job open --agent scribe --title "Draft the notes" --workflow ${LABEL}`);
  return { ...world, call, ok, job, show: () => ok(`workflow show ${LABEL}`) };
}
