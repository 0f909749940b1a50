import { setTimeout as sleep } from "node:timers/promises";
import { startModelServer } from "../../test/agents/model-server.ts";
import { setup } from "../../test/agents/setups/pi.ts";
import { startPi } from "../../test/integrations/pi/real-pi.ts";
import { writeFiles } from "../../test/support/repository.ts";
import type { Bench } from "../bench.ts";
import type { Row } from "../measure.ts";
import { delayRow, fillDesk, idleRow, post, TO } from "../waiting-seat.ts";

const DELIVERIES = 40;
/** Long enough for the collection of garbage after Pi's last turn to be over. */
const SETTLING_MS = 20_000;
/** Two heartbeats. */
const IDLE_MS = 30_000;
const DESKS = {
  "100 messages": { threads: 10, messages: 10 },
  "100,000 records in many threads": { threads: 20_000, messages: 4 },
};

type Pi = ReturnType<typeof startPi>;

/** The real Pi with the bundled extension, and a scripted model that answers at once. */
export default async function pi(bench: Bench): Promise<Row[]> {
  const model = await startModelServer(setup.dialect, () => ({ say: "Noted." }));
  const { entry, env, files } = setup.configure({ url: model.url, home: bench.home });
  writeFiles(bench.home, files);
  const extension = (await bench.cli("pi extension-path")).stdout.trim();

  const rows: Row[] = [];
  try {
    for (const [size, shape] of Object.entries(DESKS)) {
      const root = fillDesk(bench, `desk-${shape.threads}`, shape);
      // This takes the old mail, which would each wake Pi.
      while ((await bench.cli(["inbox", TO, "--root", root, "--json"])).json.length > 0);

      const seated = { ...env, ATDD_WORKFLOW_ROOT: root, ATDD_WORKFLOW_SEAT: TO };
      rows.push(...(await measure(bench, startPi(bench, { entry, extension, env: seated }), root, size)));
    }
    return rows;
  } finally {
    await model.close();
  }
}

async function measure(bench: Bench, pi: Pi, root: string, size: string): Promise<Row[]> {
  await bench.waitFor(() => pi.runs() === 1, "Pi's first turn");

  const delays: number[] = [];
  // A thread wakes a seat only so often, so ten take turns.
  while (delays.length < DELIVERIES) delays.push(await timeWake(bench, pi, root, `T-${delays.length % 10}`));
  const rows = [delayRow(`from the start of a post to Pi's turn, 95th percentile, ${size}`, delays)];

  if (process.platform === "linux") {
    await sleep(SETTLING_MS);
    rows.push(
      await idleRow(bench, `the whole of an idle Pi, of one core, ${size}`, Number(pi.child.pid), IDLE_MS),
    );
  }
  pi.child.kill();
  await pi.exited;
  return rows;
}

async function timeWake(bench: Bench, pi: Pi, root: string, thread: string): Promise<number> {
  // Of uneven length, so that the post falls anywhere between two of the extension's polls.
  await sleep(300 + Math.random() * 400);

  const runs = pi.runs();
  // An idle Pi prints nothing until a turn starts.
  const started = new Promise<number>((resolve) => {
    pi.child.stdout.once("data", () => resolve(performance.now()));
  });
  const postedAt = performance.now();
  post(root, thread);

  await bench.waitFor(() => pi.runs() > runs, "Pi's turn");
  return (await started) - postedAt;
}
