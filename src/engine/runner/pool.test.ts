import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Pool } from "./pool.ts";

test("a pool runs every job, and never more at once than its size", async () => {
  const waiting = [1, 2, 3, 4, 5];
  const atOnce: number[] = [];
  const pool: Pool<number> = new Pool({
    signal: new AbortController().signal,
    size: 2,
    take: () => waiting.splice(0, 2 - pool.running.length),
    isOver: () => waiting.length === 0 && pool.isEmpty,
    async run() {
      await nextTurn();
      atOnce.push(pool.running.length);
    },
  });
  await pool.run();
  expect(atOnce).toHaveLength(5);
  expect(Math.max(...atOnce)).toBe(2);
});

test("after an error a paid job finishes, and then the others are stopped", async () => {
  const waiting = ["broken", "paid", "other"];
  const ends: string[] = [];
  const pool = new Pool<string>({
    signal: new AbortController().signal,
    take: () => waiting.splice(0),
    isOver: () => false,
    outlastsError: (name) => name === "paid",
    async run(name, signal) {
      if (name === "broken") throw new Error("disk full");
      await (name === "paid" ? nextTurn() : once(signal, "abort"));
      ends.push(`${name} ${signal.aborted ? "stopped" : "finished"}`);
    },
  });
  await expect(pool.run()).rejects.toThrow("disk full");
  expect(ends).toEqual(["paid finished", "other stopped"]);
});
