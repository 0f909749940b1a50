import { expect, test } from "vitest";
import { stretchesOf } from "./timeline.ts";

const at = (ms) => new Date(ms).toISOString();
const told = (job, until) =>
  stretchesOf({ created_at: at(0), attempts: [], ...job }, until).map(
    ({ kind, start, end }) => `${kind} ${start}-${end}`,
  );

test("waits for room and between attempts are told apart from work", () => {
  const attempts = [
    { started_at: at(30), ended_at: at(40), failure: { kind: "rate_limit" } },
    { started_at: at(70), ended_at: at(90) },
  ];
  expect(told({ state: "done", started_at: at(10), waited_ms: 15, ended_at: at(95), attempts })).toEqual([
    "waiting 0-25",
    "working 25-30",
    "failed 30-40",
    "waiting 40-70",
    "working 70-95",
  ]);
});

test("what is open lasts until now, and an unknown end is not made up", () => {
  const running = { state: "running", started_at: at(10), attempts: [{ started_at: at(10) }] };

  expect(told({ state: "waiting" }, 50)).toEqual(["waiting 0-50"]);
  expect(told(running, 50)).toEqual(["waiting 0-10", "working 10-50"]);
  expect(told(running)).toEqual(["waiting 0-10"]);
});
