import fc from "fast-check";
import { expect, test } from "vitest";
import { totalUsage, usageOfTurn } from "./usage.ts";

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
