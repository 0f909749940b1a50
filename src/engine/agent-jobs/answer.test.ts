import { expect, test } from "vitest";
import { nextTry } from "./admission.ts";
import { readAnswer } from "./answer.ts";

const LEG = { id: "a", action: "ask", prompt: "Count the files", agent: "pi" };
const COORDINATOR = { agent: "a", action: "ask", delegates: true, attempts: [] };
const say = (fields) => JSON.stringify({ decision: "implemented", summary: "Planned", ...fields });

test("every field of a result is kept", () => {
  const fields = {
    delegations: [LEG],
    changes_made: ["a.js"],
    needs: ["A key"],
    artifact_body: "The plan",
    human_questions: [{ id: "db", prompt: "Which one?", choices: ["x", "y"] }],
    learnings: [{ key: "tests", content: "They need Redis", scope: "repo" }],
  };
  expect(readAnswer(COORDINATOR, say({ ...fields, tests_run: "npm test" }), "").result).toMatchObject({
    ...fields,
    tests_run: ["npm test"],
    questions: ["Which one? (x | y)", "A key"],
  });
});

test("a job that may not delegate has its delegations counted and dropped, sound or not", () => {
  const { result } = readAnswer({ ...COORDINATOR, delegates: false }, say({ delegations: [LEG, 7] }), "");
  expect(result).toMatchObject({ decision: "implemented", delegations: undefined, ignored_delegations: 2 });
});

test("an example that is copied from the prompt delegates nothing", () => {
  const answer = say({ delegations: [LEG] });
  const prompt = `For example:\n${JSON.stringify(JSON.parse(answer), null, 2)}`;
  expect(readAnswer(COORDINATOR, answer, prompt)).toEqual({ result: { answer } });
  expect(readAnswer(COORDINATOR, `${say({})} as in ${answer}`, prompt).result.delegations).toBeUndefined();
});

test.each([
  [say({ decision: "ok", delegations: [{ ...LEG, deps: ["b"] }] }), /2 faults:\n.*"decision".*\n.*"deps"/],
  [JSON.stringify({ delegations: [LEG] }), /"decision" is missing/],
  [say({ delegations: LEG }), /must be a list/],
  [say({ delegations: [LEG] }).slice(0, -3), /never closed/],
  [say({ delegation: [LEG] }), /the top level has no field "delegation", only decision, /],
  [say({ note: "Hi", delegations: [{ ...LEG, deps: ["b"] }] }), /2 faults:\n.*"note".*\n.*"deps"/],
  [say({ human_questions: ["Which?"] }), /a question is an object/],
])("%s is asked for again, twice, and never taken as plain text", (answer, words) => {
  const failed = { agent: "a", failure: { kind: "malformed" } };
  const after = (repairs) => ({ ...COORDINATOR, attempts: Array(repairs).fill(failed) });

  expect(readAnswer(after(2), answer, "")).toEqual({ malformed: expect.stringMatching(words) });
  expect(nextTry(after(2), { retries: 0 })).not.toHaveProperty("giveUp");
  expect(nextTry(after(3), { retries: 0 })).toHaveProperty("giveUp");
});

test("a coordinator may still answer in plain text that happens to hold a decision", () => {
  const answer = 'Store {"decision": "use postgres", "why": "joins", "delegations": []} in the log.';
  expect(readAnswer(COORDINATOR, answer, "")).toEqual({ result: { answer } });
});

test.each([
  [{ name: "ask" }, { reason: "As you asked" }],
  [{ delegates: false }, { reason: "A leaf" }],
  [{ action: "review" }, { decision: "approved", confidence: 0.9 }],
  [{}, { notes: null }],
])("the job %j may add %j to its result", (job, fields) => {
  expect(readAnswer({ ...COORDINATOR, ...job }, say(fields), "").result.summary).toBe("Planned");
});
