import { expect, test } from "vitest";
import { preflight } from "./preflight.ts";

const ALL = ["ask", "review", "implement"];
const entry = (name, fields) => ({
  name,
  portfolio: name,
  runtime: "claude",
  registered: false,
  capabilities: ALL,
  autonomy: "full",
  ...fields,
});
const SETTING = {
  roster: [
    entry("critic", { registered: true, capabilities: ["review"], autonomy: "read", repositories: ["blog"] }),
    entry("lead", { registered: true }),
    entry("big", { model: "opus" }),
    entry("small", { model: "haiku" }),
  ],
  autonomy: "edit",
  project: "shop",
  templates: ["verifier"],
  code: {},
};
const leg = (action, who) => ({ id: "x", action, prompt: "Go", ...who });
const worker = (action, fields) => leg(action, { ephemeral: { runtime: "claude", ...fields } });

test.each([
  [leg("implement", { agent: "lead" }), { agent: "lead", autonomy: "edit" }],
  [leg("ask", { agent: "small", effort: "low" }), { agent: "small", effort: "low", autonomy: "read" }],
  [worker("implement"), { agent: "big", autonomy: "edit", ephemeral: true }],
  [worker("ask", { model: "haiku" }), { agent: "small", model: "haiku", autonomy: "read", ephemeral: true }],
])("%j is assigned, with no more rights than the root", (delegation, assignment) => {
  expect(preflight([delegation], SETTING)).toEqual({ legs: [{ ...delegation, assignment }] });
});

test("one leg that cannot run stops the set, and every cause is named", () => {
  const set = [
    leg("ask", { agent: "lead" }),
    leg("ask", { agent: "ghost" }),
    leg("implement", { agent: "critic" }),
    worker("ask", { runtime: "sh" }),
    worker("ask", { runtime: "lead" }),
    worker("implement", { autonomy_policy: "danger-full-access" }),
    worker("implement", { autonomy_policy: "read-only", capabilities: ["ask"], template: "nope" }),
  ];
  expect(preflight(set, SETTING)).toMatchInlineSnapshot(`
    {
      "faults": [
        "delegation "x": there is no agent named ghost (there are: critic, lead, big, small)",
        "delegation "x": critic cannot implement, only review",
        "delegation "x": critic may not work in the repository shop",
        "delegation "x": the portfolio has no runtime sh (it has: big, claude, small)",
        "delegation "x": the portfolio has no runtime lead (it has: big, claude, small)",
        "delegation "x": danger-full-access is more than this run was given, which is workspace-write",
        "delegation "x": the worker's "capabilities" lack its action, implement",
        "delegation "x": a read-only worker cannot implement: its "autonomy_policy" must be workspace-write",
        "delegation "x": there is no template named nope (there are: verifier)",
      ],
    }
  `);
});

test.each([{ autonomy: "read" }, { code: undefined }])("no leg implements in a run with %o", (less) => {
  expect(preflight([worker("implement")], { ...SETTING, ...less }).faults).toHaveLength(1);
});

test("legs that name one worktree each need the writer before them, and never in a cycle", () => {
  const at = (id, action, worktree, deps) => leg(action, { id, agent: "big", worktree, deps });
  const set = [
    at("late", "implement", "api", ["early"]),
    at("early", "implement", "./api/"),
    at("read", "review", "api"),
    at("read-too", "review", "api"),
    at("apart", "implement", "web"),
  ];
  expect(preflight(set, SETTING).legs.map(({ id, deps = [] }) => [id, ...deps].join(" < "))).toEqual([
    "late < early",
    "early",
    "read < late",
    "read-too < late",
    "apart",
  ]);
});
