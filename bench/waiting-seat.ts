import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { postMessage } from "../src/desk/mail/post.ts";
import { Store } from "../src/store/store.ts";
import type { Bench } from "./bench.ts";
import type { Row } from "./measure.ts";

export const [FROM, TO] = ["main@shop", "driver.cart@shop"];

export function fillDesk(bench: Bench, name: string, size: { threads: number; messages: number }): string {
  const root = join(bench.root, name);
  const seat = (address: string, role: string): string =>
    `{address: ${address}, role: ${role}, project: shop, worktree: /w, branch: main}`;
  bench.write({
    [`${name}/desk.yaml`]: "desk: desk\n",
    [`${name}/work/shop/project.yaml`]: "project: shop\n",
    [`${name}/work/shop/seats/main/seat.yaml`]: seat(FROM, "main"),
    [`${name}/work/shop/seats/driver.cart/seat.yaml`]: seat(TO, "driver"),
  });

  for (let thread = 0; thread < size.threads; thread++) {
    const folder = join(root, "threads", `T-${thread}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      `${folder}/thread.yaml`,
      `{id: T-${thread}, participants: [${FROM}, ${TO}], subject: Cart}`,
    );
    for (let number = 0; number < size.messages; number++) {
      const id = `M-${thread}-${number}`;
      const text = `{id: ${id}, from: ${FROM}, to: all, created_at: 2026-01-01T00:00:00Z, body: Hello}`;
      writeFileSync(`${folder}/${id}.yaml`, text);
    }
  }
  return root;
}

export function post(root: string, thread = "T-0"): void {
  postMessage(new Store(root), { thread, from: FROM, to: "all", body: "Hello" });
}

export function delayRow(name: string, delays: number[]): Row {
  const sorted = delays.toSorted((a, b) => a - b);
  const [median, high] = [0.5, 0.95].map((share) => sorted[Math.ceil(share * sorted.length) - 1]);
  return {
    name,
    measured: `${sorted.length} posts, median ${median.toFixed(0)} ms`,
    result: `${high.toFixed(0)} ms`,
    target: "≤ 100 ms",
    met: high <= 100,
  };
}

/** Linux only. */
export async function idleRow(bench: Bench, name: string, pid: number, forMs: number): Promise<Row> {
  // User and system time are the 14th and 15th fields, in hundredths of a second.
  const cpuMs = (): number => {
    const fields = bench.read(`/proc/${pid}/stat`).split(") ")[1].split(" ");
    return (Number(fields[11]) + Number(fields[12])) * 10;
  };

  const before = cpuMs();
  await sleep(forMs);
  const used = cpuMs() - before;

  const percent = (100 * used) / forMs;
  const measured = `${used} / ${forMs} ms`;
  return { name, measured, result: `${percent.toFixed(2)} %`, target: "< 0.5 %", met: percent < 0.5 };
}
