import fc from "fast-check";
import { expect, test } from "vitest";
import { timeAtWork, totalUsage, usageOfTurn } from "./usage.ts";

test("running totals give back what each turn used, and sum to the last", () => {
  const property = fc.property(fc.array(fc.nat(1e6), { minLength: 1 }), (amounts) => {
    let total = 0;
    const attempts = amounts.map((amount) => {
      const before = { input_tokens: total };
      total += amount;
      return { agent: "a", usage: usageOfTurn({ input_tokens: total }, ["input_tokens"], before) };
    });
    expect(attempts.map(({ usage }) => usage.input_tokens)).toEqual(amounts);
    expect(totalUsage([{ attempts }])).toEqual({
      input_tokens: total,
      unknown: ["output_tokens", "cost_usd"],
    });
  });
  fc.assert(property, { seed: 1 });
});

test("a total that fell has started again, and other figures are left alone", () => {
  const before = { input_tokens: 900, cost_usd: 1 };
  const reported = { input_tokens: 100, cost_usd: 2 };
  expect(usageOfTurn(reported, ["input_tokens"], before)).toEqual(reported);
});

test("a figure is partial only when an agent worked without reporting it", () => {
  const paid = { agent: "a", usage: { cost_usd: 2 } };
  const refused = { agent: "a", failure: { kind: "rate_limit" } };
  const check = {};
  const unknown = ["input_tokens", "output_tokens"];
  expect(totalUsage([{ attempts: [refused, paid, check] }])).toEqual({ cost_usd: 2, unknown });
  expect(totalUsage([{ attempts: [paid, { agent: "b" }] }])).toEqual({
    cost_usd: 2,
    partial: ["cost_usd"],
    unknown,
  });
});

test("time at work counts only the time in which something ran", () => {
  const at = (seconds) => new Date(seconds * 1000).toISOString();
  const attempt = (from, to, kind) => ({ started_at: at(from), ended_at: at(to), failure: kind && { kind } });
  const seconds = (job) => timeAtWork([{ state: "done", started_at: at(0), attempts: [], ...job }]) / 1000;

  const interrupted = { state: "ready", pauses: [{ from: at(22) }] };
  expect(seconds({ ...interrupted, attempts: [attempt(2, 22, "interrupted")] })).toBe(22);
  expect(seconds(interrupted)).toBe(22);

  const twice = { ended_at: at(110), attempts: [attempt(2, 10, "outage"), attempt(100, 110)] };
  expect(seconds(twice)).toBe(20);
  expect(seconds({ ...twice, started_at: at(99) })).toBe(19);

  const killed = { ended_at: at(500), attempts: [attempt(0, 500)], pauses: [{ from: at(30), to: at(495) }] };
  expect(seconds(killed)).toBe(35);
});
