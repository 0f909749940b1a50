import { readFileSync } from "node:fs";
import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { closeStale, openPlanned } from "../../../src/features/live-seats/projection/apply.ts";
import { deskTargets, seatTargets } from "../../../src/features/live-seats/projection/targets.ts";
import { panesOf, planDesk } from "../../../src/features/live-seats/projection/workspace-plan.ts";

const PRIMARY = "/shop";
const LINKED = ["/trees/a", "/trees/b", "/trees/c"];
const GONE = "/trees/gone";
const PATHS = [PRIMARY, ...LINKED, GONE, "/another/repository"];
const LOCALS = ["main", "coordinator", "coordinator.web", "driver.a", "driver.b", "driver.c", "reviewer.a"];

const seat = (local, path, fields = {}) => ({
  address: `${local}@shop`,
  project: "shop",
  role: local.split(".")[0],
  path,
  isGeneric: local === "coordinator",
  isRetired: false,
  misplacement: undefined,
  hasActiveTask: false,
  ...fields,
});

const desk = (seats, fields = {}) => ({
  projects: new Map([["shop", { name: "shop", primary: PRIMARY, linked: new Set(LINKED) }]]),
  seats,
  closeInactive: true,
  faults: [],
  ...fields,
});

const checkout = (path) => path && { path, linked: path !== PRIMARY, exists: path !== GONE };
const layout = ({ targets }) => Object.fromEntries(targets.map(({ label, seats }) => [label, seats]));

test("the generic coordinator has a tab only without a primary main, or when asked for", () => {
  const [main, generic] = [seat("main", PRIMARY), seat("coordinator", PRIMARY)];
  const operator = seat("operator", PRIMARY, { address: "operator@desk", project: "desk" });
  const facts = desk([generic, main, operator, seat("coordinator.web", PRIMARY)]);

  expect(layout(deskTargets(facts))).toEqual({
    shop: ["main@shop", "operator@desk", "coordinator.web@shop"],
  });
  expect(layout(seatTargets(facts, generic, true))).toEqual({ shop: ["coordinator@shop"] });
  for (const others of [[], [{ ...main, path: LINKED[0] }], [{ ...main, misplacement: "it is on dev" }]]) {
    expect(layout(deskTargets(desk([generic, ...others])))).toEqual({ shop: ["coordinator@shop"] });
  }
});

test("a reviewer opens its driver's workspace under the driver's name", () => {
  const reviewer = seat("reviewer.a", LINKED[0]);
  const facts = desk([reviewer, seat("driver.a", LINKED[0])]);
  expect(layout(seatTargets(facts, reviewer, false))).toEqual({ "driver.a@shop": ["reviewer.a@shop"] });
});

test("the shipped policy states what the planner does", () => {
  const { schema, projection } = load(readFileSync("multiplexer/herdr.yaml", "utf8"));
  const { primary, linked_worktree: linked } = projection;
  const named = (template, address) =>
    template.replace("{project}", "shop").replace("{seat.address}", address);
  const driver = seat("driver.a", LINKED[0], { hasActiveTask: true });

  expect(schema).toBe("atdd-workflow/multiplexer/herdr/v1");
  for (const each of primary.seats.roles.map((role) => seat(role, PRIMARY))) {
    expect(layout(deskTargets(desk([each, driver])))).toEqual({
      [named(primary.workspace_label)]: [named(primary.seats.tab_label, each.address)],
      [named(linked.seats.workspace_label, driver.address)]: [named(linked.seats.pane_label, driver.address)],
    });
  }
});

test("a stale workspace stays while a record of its project cannot be read", () => {
  const workspace = { id: "w1", label: "driver.a@shop", checkout: checkout(LINKED[0]), tabs: [] };
  const because = (file) =>
    planDesk(desk([seat("driver.a", LINKED[0])], { faults: [{ file }] }), [workspace]).stale[0].because;

  expect(because("work/shop/tasks/a.yaml")).toBe("work/shop/tasks/a.yaml cannot be read");
  expect(because("work/other/tasks/a.yaml")).toBeUndefined();
});

/** Edits `workspaces` as a multiplexer would. */
function hostOver(workspaces) {
  let count = 0;
  const tabs = () => workspaces.flatMap((workspace) => workspace.tabs);
  const find = (list, id) => list.find((each) => each.id === id);
  const openTab = (workspace, _site, label) => {
    const made = { tab: `new-t${++count}`, pane: `new-p${count}` };
    find(workspaces, workspace).tabs.push({ id: made.tab, label, panes: [{ id: made.pane }] });
    return made;
  };

  return {
    openTab,
    openWorkspace(site, primary) {
      expect(find(workspaces, primary) !== undefined).toBe(site.linked);
      const id = `new-w${++count}`;
      workspaces.push({ id, label: site.label, checkout: checkout(site.path), tabs: [] });
      return { workspace: id, first: openTab(id, site, "1") };
    },
    labelWorkspace: (id, label) => Object.assign(find(workspaces, id), { label }),
    labelTab: (id, label) => Object.assign(find(tabs(), id), { label }),
    labelPane: (id, label) => Object.assign(find(workspaces.flatMap(panesOf), id), { label }),
    close: ({ id }) => workspaces.splice(workspaces.indexOf(find(workspaces, id)), 1),
  };
}

const rarely = (value) => fc.constantFrom(undefined, undefined, undefined, value);
const label = fc.constantFrom("shop", "notes", ...LOCALS.map((local) => `${local}@shop`));
const anySeats = fc.uniqueArray(
  fc.record({
    local: fc.constantFrom(...LOCALS),
    path: fc.constantFrom(...PATHS),
    isRetired: rarely(true).map(Boolean),
    hasActiveTask: rarely(true).map(Boolean),
    misplacement: rarely("it is misplaced"),
    agentPane: rarely("w0:t0:p0"),
  }),
  { selector: ({ local }) => local, minLength: 3 },
);
const anyPanes = fc.array(
  fc.record({ label: fc.option(label), status: fc.constantFrom("idle", "unknown", "working", "blocked") }),
  { minLength: 1, maxLength: 2 },
);
const anyWorkspaces = fc.array(
  fc.record({
    label,
    checkout: fc.constantFrom(undefined, ...PATHS).map(checkout),
    tabs: fc.array(fc.record({ label, panes: anyPanes }), { minLength: 1, maxLength: 2 }),
  }),
);

const numbered = (list, prefix) => list.map((each, at) => ({ ...each, id: `${prefix}${at}` }));
const withIds = (workspaces) =>
  numbered(workspaces, "w").map((workspace) => ({
    ...workspace,
    tabs: numbered(workspace.tabs, `${workspace.id}:t`).map((tab) => ({
      ...tab,
      panes: numbered(tab.panes, `${tab.id}:p`),
    })),
  }));

test("from any layout, one apply settles every seat and closes only what is safe to close", async () => {
  let closures = 0;
  const property = fc.asyncProperty(
    anySeats,
    anyWorkspaces,
    fc.boolean(),
    async (rows, drawn, closeInactive) => {
      const seats = rows.map(({ local, path, ...fields }) => seat(local, path, fields));
      const facts = desk(seats, { closeInactive });
      const [before, workspaces] = [withIds(drawn), withIds(drawn)];
      const host = hostOver(workspaces);

      async function apply() {
        const { changes } = await openPlanned(host, planDesk(facts, workspaces).workspaces);
        return [...changes, ...(await closeStale(host, planDesk(facts, workspaces).stale))];
      }
      await apply();
      expect(await apply()).toEqual([]);

      const isLive = (each) => !each.isRetired && (each.hasActiveTask || each.agentPane !== undefined);
      for (const driver of seats.filter((each) => each.role === "driver" && isLive(each))) {
        if (driver.misplacement || !LINKED.includes(driver.path)) continue;
        const there = workspaces.filter((each) => each.checkout?.path === driver.path);
        expect(there.flatMap(panesOf).map((pane) => pane.label)).toContain(driver.address);
      }

      for (const old of before) {
        const now = workspaces.find(({ id }) => id === old.id);
        if (old.checkout?.path === "/another/repository") expect(now).toEqual(old);
        if (now) continue;

        closures++;
        const owner = seats.find(({ address }) => address === old.label);
        expect([closeInactive, owner.role, isLive(owner)]).toEqual([true, "driver", false]);
        expect([...LINKED, GONE]).toContain(old.checkout.path);
        for (const { id, status } of panesOf(old)) {
          expect(["idle", "unknown"]).toContain(status);
          expect(seats.filter(isLive).map(({ agentPane }) => agentPane)).not.toContain(id);
        }
      }
    },
  );

  await fc.assert(property, { seed: 7, numRuns: 1500 });
  expect(closures).toBeGreaterThan(20);
});
