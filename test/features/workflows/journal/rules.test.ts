import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { safeField } from "../../../../src/base/columns.ts";
import { seededDescription } from "../../../../src/desk/journal/description.ts";
import { handoffAfter } from "../../../../src/desk/journal/handoff.ts";
import { derivedState, statusAfter } from "../../../../src/desk/journal/note.ts";
import { UUID } from "./world.ts";

const NOW = Date.parse("2026-10-10T12:00:00Z");
const ago = (minutes) => NOW - minutes * 60_000;
const note = (minutes, more = {}) => ({
  body: "Seen.",
  created_at: new Date(ago(minutes)).toISOString(),
  ...more,
});
const failedAt = (minutes) => ({ busy: false, lastAt: ago(minutes), setbackAt: ago(minutes) });
const pullRequest = (step) => note(40, { author: "daemon", body: `[auto:pr:7:${step}]` });
const after = (...handoffs) => handoffAfter(handoffs.map((handoff) => note(0, { handoff })));

test.each([
  ["settled", "closed, though a job runs", [note(1, { status: "done" })], { busy: true, lastAt: NOW }],
  ["active", "a job runs, however long", [], { ...failedAt(5000), busy: true }],
  ["recent", "a failure is fresh", [], failedAt(29)],
  ["stalled", "nobody answered a failure", [note(90)], failedAt(31)],
  ["settled", "a note answered it", [note(40)], failedAt(60)],
  ["stalled", "only the daemon wrote since", [pullRequest("opened")], failedAt(60)],
  ["settled", "the pull request was merged since", [pullRequest("merged")], failedAt(60)],
  ["settled", "the failure is a day old", [], failedAt(24 * 60)],
  ["settled", "nothing failed", [], { busy: false, lastAt: ago(31) }],
])("a workflow is %s when %s", (state, _why, notes, activity) => {
  expect(derivedState(notes, activity, NOW)).toBe(state);
});

test("a status holds until it is changed, and only a closed one yields to a plain note", () => {
  expect(statusAfter([note(2, { status: "parked" }), note(1)])).toBe("parked");
  expect(statusAfter([note(2, { status: "parked" }), note(1, { status: "" })])).toBeUndefined();
  expect(statusAfter([note(2, { status: "done" }), note(1)])).toBe("active");
  expect(statusAfter([note(50, { status: "done" }), pullRequest("merged")])).toBe("done");
});

test("a description is seeded from the first sentence of a person's first note, within the limit", () => {
  expect(seededDescription("team/release-42", [pullRequest("opened")])).toBe("release-42");
  expect(seededDescription("a", [{ body: " Ship v1.2 today. Then rest." }, { body: "Later." }])).toBe(
    "Ship v1.2 today.",
  );
  expect(seededDescription("a", [{ body: "🚀".repeat(100) }])).toBe(`${"🚀".repeat(74)}…`);
});

test("flags change single fields of a handoff, and another detected pane replaces it", () => {
  const first = { pane: "%1", session: UUID, workdir: "/shop", runtime: "codex" };
  expect(after(first, { workdir: "/cart" }).resume).toBe(`cd /cart && codex resume ${UUID}`);
  expect(after(first, { pane: "%1", detected: true }).session).toBe(UUID);
  expect(after(first, { pane: "%2", workdir: "/tmp", detected: true }).session).toBeNull();
  expect(after(first, { session: "" })).toMatchObject({ pane: "%1", session: null, resume: null });
});

test.each([UUID.slice(0, 8), `${UUID}\n`, `${UUID}; id`, "latest"])(
  "the session %j has no resume",
  (session) => {
    expect(after({ session })).toMatchObject({ session, resume: null });
  },
);

test("a resume command gives the shell exactly the folder", () => {
  const unit = fc.constantFrom(..."aC :'\"\\$`!*?;&|<>(){}[]#~=\n\té");
  const folders = fc.sample(fc.string({ unit }), { seed: 4, numRuns: 500 }).map((name) => `/${name}`);
  const commands = folders.map((workdir) => after({ session: UUID, workdir }).resume);

  const script = [String.raw`cd() { printf '%s\0' "$#$1"; }`, "claude() { :; }", ...commands].join("\n");
  const printed = execFileSync("/bin/sh", { input: script, env: {}, encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(folders.map((folder) => `1${folder}`));
});

test("any text shows as one bounded line without controls", () => {
  const unit = fc.oneof(
    fc.constantFrom(..."\x1b\x07\r\n\x9b\u202e\u2028\u0301[m"),
    fc.string({ unit: "binary" }),
  );
  const property = fc.property(fc.string({ unit, maxLength: 400, size: "max" }), (text) => {
    expect(safeField(text)).toMatch(/^[^\p{Cc}\u202e\u2028]{0,512}$/u);
  });
  fc.assert(property, { seed: 4 });
});
