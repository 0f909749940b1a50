import { expect, test } from "vitest";
import { actionOf, describeResult, faultIn, requireValid } from "./engine/action.ts";
import { loadActions, loadFlow } from "./engine/registry.ts";
import { registry } from "./registry.ts";

const actions = await loadActions(registry);
const job = (action, fields = {}) => ({ id: "run-1.a", action, state: "ready", ...fields });
const check = (fields) =>
  job("check", { command: "true", place: { kind: "commit", commit: "c" }, ...fields });
const fault = (given) => faultIn(actionOf(actions, given), given);

test("no two features give an action the same name, and every flow that is listed loads", async () => {
  const modules = await Promise.all(registry.flatMap((feature) => feature.actions?.() ?? []));
  expect(modules.flatMap((module) => module.default.map(({ name }) => name))).toEqual([...actions.keys()]);

  for (const flow of registry.flatMap(({ flows = {} }) => Object.keys(flows))) {
    expect(await loadFlow(registry, { id: "run-1", flow })).toBeTypeOf("function");
  }
  await expect(loadFlow(registry, { id: "run-1", flow: "toString" })).rejects.toThrow("this version lacks");
});

test("a job is held to its own action's spec, and once it is done to its result", () => {
  expect(fault(check())).toBeUndefined();
  expect(fault(check({ command: undefined }))).toBe("The field command is missing.");
  expect(fault(job("land"))).toBe("The field landing is missing.");
  expect(fault(job("implement", { state: "failed" }))).toBeUndefined();
  expect(fault(job("implement", { state: "done", outside: true }))).toBeUndefined();
  expect(fault(job("implement", { state: "done" }))).toBe("The field result.delivery is missing.");
  expect(() => requireValid(actions.get("clear"), job("clear"))).toThrow("job run-1.a is damaged");
});

test("a check that was stopped is red for its flow, and keeps the fields that nobody knows", () => {
  const stopped = check({ state: "done", mine: 1, result: { landing: "stale", mine: 2 } });
  expect(requireValid(actions.get("check"), stopped)).toEqual({
    ...stopped,
    result: { landing: "stale", mine: 2, exit_status: 1, output: "", log: "" },
  });
});

test("a damaged result or an unknown action spoils no listing", () => {
  const merge = actions.get("merge");
  expect(describeResult(merge, { result: { onto: "c", conflicts: ["a.js"] } }).gist).toBe(
    "conflicts in a.js",
  );
  expect(describeResult(merge, { result: { onto: "c", conflicts: 5 } })).toEqual({});

  const later = actionOf(actions, job("teleport"));
  expect(describeResult(later, { result: {} })).toEqual({});
  expect(later.run).toThrow("which this version lacks");
});
