import fc from "fast-check";
import { expect, test } from "vitest";
import { RECIPES } from "../lead.ts";

const entry = (name, runtime = name, rest = {}) => ({
  name,
  portfolio: name,
  runtime,
  registered: false,
  ...rest,
});
const CLAUDE = entry("claude", "claude", { model: "opus" });
const ROSTER = [CLAUDE, entry("haiku", "claude"), entry("codex"), entry("pi")];
const LENSES = ["correctness-security", "performance-maintainability", "tests-edge-cases"];

const leg = (id, action, runtime, rest = {}) => ({
  id,
  action,
  prompt: `Do ${id}.`,
  ephemeral: { runtime },
  ...rest,
});
const staff = (set) =>
  set.map(({ ephemeral }) => [ephemeral.runtime, ephemeral.model].filter(Boolean).join(":"));
const ids = (set) => set.map(({ id }) => id);

function shape(recipe, set, { generation = 0, earlier = [], ...options } = {}) {
  return RECIPES[recipe].shape(set, {
    options: { roster: ROSTER, autonomy: "edit", code: {}, ...options },
    coordinator: { agent: "claude", result: { answer: "Start with the parser." } },
    generation,
    earlier,
  });
}

test("prose from the coordinator still gives three lenses on three runtimes, once", () => {
  const panel = shape("review-panel", []);

  expect(ids(panel)).toEqual(LENSES);
  expect(staff(panel)).toEqual(["haiku", "codex", "pi"]);
  expect(shape("review-panel", panel, { generation: 1 })).toEqual([]);
});

test("a panel keeps the coordinator's questions, but not its deps, votes, writers or single runtime", () => {
  const panel = shape("review-panel", [
    leg("tests", "implement", "codex", { fingerprint: "x", failure_policy: "continue" }),
    leg("a", "ask", "codex", { deps: ["tests"], fingerprint: "x", synthesis_rule: "quorum", quorum: 1 }),
  ]);

  expect(ids(panel)).toEqual([LENSES[0], LENSES[1], "tests"]);
  expect(panel[0].prompt).toMatch(/correctness and security[\s\S]*Do a\./);
  expect(staff(panel)).toEqual(["codex", "haiku", "pi"]);
  for (const lens of panel) {
    expect(lens).toMatchObject({ action: "review", failure_policy: "block_parent" });
    expect(lens.deps ?? lens.fingerprint ?? lens.synthesis_rule).toBeUndefined();
  }
});

test("a mixed panel and a further lens stand as the coordinator chose them", () => {
  const asked = [...LENSES, "migration"].map((id, index) => leg(id, "review", index ? "pi" : "codex"));
  expect(staff(shape("review-panel", asked))).toEqual(["codex", "pi", "pi", "pi"]);
});

test("prose becomes a producer that hears it, and a verify leg on another runtime", () => {
  const set = shape("verifier", []);

  expect(set).toMatchObject([
    { id: "produce", action: "implement", prompt: expect.stringContaining("Start with the parser.") },
    { id: "verify", action: "review", deps: ["produce"], failure_policy: "escalate" },
  ]);
  expect(staff(set)).toEqual(["claude", "codex"]);
  expect(shape("verifier", [], { code: undefined })[0].action).toBe("ask");
});

test.each([
  ["the same agent", { runtime: "claude" }, "codex"],
  ["the same model, spelt out", { runtime: "claude", model: "opus" }, "codex"],
  ["another model", { runtime: "claude", model: "sonnet" }, "claude:sonnet"],
  ["another entry", { runtime: "haiku" }, "haiku"],
])("a verifier that is %s", (_, ephemeral, judge) => {
  const set = [leg("produce", "implement", "claude"), leg("verify", "review", "", { ephemeral })];
  expect(staff(shape("verifier", set))).toEqual(["claude", judge]);
});

test("a registered name does not hide who wrote the work", () => {
  const roster = [
    entry("critic", "claude", { portfolio: "claude", registered: true }),
    CLAUDE,
    entry("codex"),
  ];
  const set = [leg("produce", "implement", "claude"), { id: "verify", action: "review", agent: "critic" }];
  expect(staff(shape("verifier", set, { roster }))).toEqual(["claude", "codex"]);
});

test("where every agent was given a part, one is kept free to verify", () => {
  const set = [
    leg("a", "implement", "claude"),
    leg("b", "implement", "codex"),
    leg("verify", "review", "codex"),
  ];
  const roster = [CLAUDE, entry("codex")];
  expect(staff(shape("decompose-and-verify", set, { roster }))).toEqual(["claude", "claude", "codex"]);
});

test("a continuation gets a new verify with a fix, and none without", () => {
  const later = (...set) => ids(shape("decompose-and-verify", set, { generation: 1 }));

  expect(later(leg("fix", "implement", "pi"))).toEqual(["fix", "verify"]);
  expect(later(leg("verify", "review", "pi"))).toEqual([]);
  expect(later()).toEqual([]);
});

test("the author of the first round does not verify the second", () => {
  const roster = [CLAUDE, entry("codex")];
  const earlier = shape("verifier", [], { roster });
  const swapped = [leg("fix", "implement", "codex"), leg("verify", "review", "claude")];
  expect(staff(shape("verifier", swapped, { roster, earlier, generation: 1 }))).toEqual(["claude", "codex"]);
});

test("whatever is asked, every producer is verified by an outsider if there is one", () => {
  const names = ["a", "b", "produce", "verify", "verify-2"];
  const sets = fc.tuple(fc.shuffledSubarray(names), fc.infiniteStream(fc.nat())).map(([chosen, dice]) => {
    const pick = (items) => items[dice.next().value % items.length];
    return chosen.map((id, index) =>
      leg(id, pick(["ask", "review", "implement"]), pick(["claude", "codex", "pi", "nobody"]), {
        deps: chosen.slice(0, index).filter(() => pick([true, false])),
        failure_policy: pick(["continue", "escalate"]),
        synthesis_rule: pick([undefined, "vote", "verify"]),
      }),
    );
  });
  const recipes = fc.constantFrom("verifier", "decompose-and-verify");

  const property = fc.property(
    recipes,
    sets,
    fc.subarray(ROSTER, { minLength: 1 }),
    (recipe, asked, roster) => {
      const set = shape(recipe, asked, { roster });
      const judges = set.filter(({ synthesis_rule }) => synthesis_rule === "verify");
      const producers = set.filter((each) => !judges.includes(each));

      expect(new Set(ids(set)).size).toBe(set.length);
      expect(Math.min(judges.length, producers.length)).toBeGreaterThan(0);
      for (const judge of judges) {
        expect(judge.deps).toEqual(ids(producers));
        if (roster.length > 1) expect(staff(producers)).not.toContain(staff([judge])[0]);
      }
      for (const { deps = [], failure_policy } of producers) {
        expect(ids(producers)).toEqual(expect.arrayContaining(deps));
        expect(failure_policy).toBe("block_parent");
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 300 });
});

function verdict(decisions, chair, agents = ["claude", "codex", "pi"]) {
  const legs = LENSES.map((name, index) => ({
    name,
    agent: agents[index],
    result: { decision: decisions[index], summary: "It leaks." },
  }));
  return RECIPES["review-panel"].verdict(legs, { result: { decision: chair, summary: "Ship it." } });
}

test("the coordinator can add an objection to the panel's, but never take one away", () => {
  const [yes, no] = ["approved", "changes_requested"];

  expect(verdict([yes, no, yes], yes)).toEqual({
    decision: no,
    summary: `Changes requested by ${LENSES[1]} (codex). Approved by ${LENSES[0]} (claude), ${LENSES[2]} (pi).`,
    findings: [{ title: "It leaks.", lenses: [LENSES[1]] }],
  });
  expect(verdict([yes, "skipped", yes], yes).decision).toBe("blocked");
  expect(verdict([yes, yes, yes], no).decision).toBe(no);
  expect(verdict([yes, yes, yes], undefined).decision).toBe(yes);
  expect(verdict([yes, yes, yes], yes, ["pi", "pi", "pi"]).summary).toContain("Not independent");
});
