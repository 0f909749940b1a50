import fc from "fast-check";
import { expect, test } from "vitest";
import { nextTry } from "./admission.ts";

const LIMITS = { checks: 1, idleMs: 1000, retries: 4, backoffMs: 1000 };
const KINDS = "rate_limit outage stalled died usage_limit lost_session malformed login error timeout".split(
  " ",
);

/** The tries that follow when each attempt fails with the next of `kinds`. */
function play(kinds, start = {}) {
  const job = { agent: "a", attempts: [], ...start };
  const tries = [];
  for (const kind of kinds) {
    const next = nextTry(job, LIMITS);
    if ("giveUp" in next) break;

    tries.push(next);
    job.agent = next.agent;
    const session = { agent: next.agent, id: `s${job.attempts.length}` };
    job.attempts = [...job.attempts, { agent: next.agent, session, failure: { kind, message: "" } }];
  }
  return { job, tries, agents: tries.map(({ agent }) => agent).join("") };
}
const always = (kind) => Array(50).fill(kind);

test.each([
  ["login", "a"],
  ["error", "a"],
  ["malformed", "aa"],
  ["lost_session", "aa"],
  ["token_limit", "aa"],
  ["stalled", "aaaa"],
  ["outage", "aaaaa"],
  ["usage_limit", "abbbbbaaaa"],
  ["rate_limit", "aaabbbbb"],
])("%s every time is tried by %s", (kind, agents) => {
  expect(play(always(kind), { fallbacks: ["b"] }).agents).toBe(agents);
});

test("waits double, and a longer one that the provider asks for is kept", () => {
  expect(play(always("outage")).tries.map(({ waitMs }) => waitMs)).toEqual([0, 1000, 2000, 4000, 8000]);

  const attempts = [{ agent: "a", failure: { kind: "rate_limit", retry_after_ms: 90_000 } }];
  expect(nextTry({ agent: "a", attempts }, LIMITS).waitMs).toBe(90_000);
});

test("a person's retry gives every agent another chance, the first too", () => {
  const { job } = play(always("usage_limit"), { fallbacks: ["b"] });
  const reopened = { after: job.attempts.length };
  expect(play(always("usage_limit"), { ...job, reopened }).agents).toBe("abbbbbaaaa");
});

test("any series of failures ends, returns to an agent only over usage limits, and resumes only its own living sessions", () => {
  const series = fc.array(fc.constantFrom(...KINDS), { minLength: 60, maxLength: 60 });
  const property = fc.property(series, (kinds) => {
    const { tries, agents } = play(kinds, { fallbacks: ["b", "c"], retry: 1 });
    expect(tries.length).toBeLessThan(kinds.length);
    if (!kinds.slice(0, tries.length).includes("usage_limit")) expect(agents).toMatch(/^a+b*c*$/);

    for (const { agent, session, after } of tries) {
      if (session) expect([session.agent, after?.kind === "lost_session"]).toEqual([agent, false]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a job goes to a free agent of its own list, and else waits for the earliest reset among them", () => {
  const known = fc.dictionary(fc.constantFrom("a", "b", "c", "author"), fc.integer({ min: 1, max: 99 }));
  const history = fc.array(fc.constantFrom("usage_limit", "outage", "interrupted"), { maxLength: 3 });
  const property = fc.property(known, history, (resets, kinds) => {
    const { job } = play(kinds, { fallbacks: ["b", "c"] });
    const next = nextTry(job, LIMITS, new Map(Object.entries(resets)));
    const free = ["a", "b", "c"].filter((agent) => !resets[agent]);

    if (free.length > 0) expect(free).toContain(next.agent);
    else expect(next.until).toBe(Math.min(resets.a, resets.b, resets.c));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
