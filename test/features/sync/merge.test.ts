import fc from "fast-check";
import { CORE_SCHEMA, load } from "js-yaml";
import { expect, test } from "vitest";
import { mergeRecord } from "../../../src/features/sync/merge.ts";
import { encode } from "../../../src/store/yaml/document.ts";

const TASK = "work/shop/tasks/cart.yaml";
const REVIEWS = "work/shop/tasks/cart.reviews.yaml";
const todo = {
  title: "Cart",
  status: "todo",
  coordinator: "main@shop",
  done_when: [{ text: "adds" }, { text: "removes" }],
};
const started = { ...todo, status: "in_progress", assignee: "ann@shop" };
const proven = { ...started, done_when: todo.done_when.map(({ text }) => ({ text, proof: "ci" })) };

/** Merges both ways round, and requires one result. */
function merge(file, ...versions) {
  const [base, ours, theirs] = versions.map((each) => (typeof each === "object" ? encode(each) : each));
  const merged = mergeRecord(file, base, ours, theirs);
  expect(mergeRecord(file, base, theirs, ours)).toEqual(merged);
  return { ...merged, fields: () => load(merged.text, { schema: CORE_SCHEMA }) };
}

test("different fields and criteria merge, wherever the criteria have moved", () => {
  const ours = {
    ...started,
    title: "Basket",
    done_when: [{ text: "sums" }, { text: "adds", proof: "a" }, { text: "removes" }],
  };
  const theirs = {
    ...started,
    blocker: "keys",
    done_when: [{ text: "adds" }, { text: "removes", proof: "b" }],
  };
  const { fields, conflict } = merge(TASK, started, ours, theirs);

  expect(conflict).toBeUndefined();
  expect(fields()).toEqual({
    ...started,
    title: "Basket",
    blocker: "keys",
    done_when: [{ text: "sums" }, { text: "adds", proof: "a" }, { text: "removes", proof: "b" }],
  });
});

test("of two seats the one that got further keeps the task, without the other's proofs", () => {
  const ahead = { ...proven, status: "review", assignee: "zoe@shop" };
  const behind = {
    ...started,
    title: "Basket",
    done_when: [{ text: "adds", proof: "mine" }, { text: "removes" }],
  };
  const { fields, conflict } = merge(TASK, todo, ahead, behind);

  expect(fields()).toEqual({ ...ahead, title: "Basket" });
  expect(conflict).toMatchObject({ seats: ["ann@shop", "main@shop", "zoe@shop"], lost: [encode(behind)] });
});

test("a task that one side starts and the other takes from its seat is never in progress with nobody", () => {
  const { fields, conflict } = merge(TASK, { ...todo, assignee: "ann@shop" }, started, todo);
  expect(fields()).toEqual(started);
  expect(conflict.lost).toEqual([encode(todo)]);
});

test("two tasks that took one id are not blended", () => {
  const other = { ...todo, title: "Tax", done_when: [{ text: "rounds" }] };
  expect(merge(TASK, undefined, started, other)).toMatchObject({
    text: encode(started),
    conflict: { lost: [encode(other)] },
  });
});

test("a proof does not pass to a criterion that was reworded meanwhile", () => {
  const reworded = { ...started, done_when: [{ text: "adds twice" }, { text: "removes" }] };
  const { fields, conflict } = merge(TASK, started, reworded, proven);

  expect(fields().done_when).toHaveLength(2);
  expect(fields().done_when).not.toContainEqual({ text: "adds twice", proof: "ci" });
  expect(conflict.reason).toBe("Two machines changed done_when[1].");
});

test("a new criterion undoes a status that never saw it, but not a landing", () => {
  const stricter = { ...proven, done_when: [...proven.done_when, { text: "sums" }] };
  for (const status of ["review", "done"]) {
    const { fields, conflict } = merge(TASK, proven, { ...proven, status }, stricter);
    expect(fields()).toEqual(stricter);
    expect(conflict.lost).toEqual([encode({ ...proven, status })]);
  }

  const landed = { ...proven, status: "done", landed: { target: "main", commit: "abc", at: "2026" } };
  const { fields, conflict } = merge(TASK, proven, landed, { ...stricter, blocker: "keys" });
  expect(fields()).toEqual(landed);
  expect(conflict.lost).toEqual([encode({ ...stricter, blocker: "keys" })]);
});

test("every review result is kept in the order of time, even two of one id", () => {
  const attempt = (id, day, decision) => ({
    id,
    status: decision ? "complete" : "pending",
    created_at: `2026-01-0${day}T00:00:00Z`,
    delivery_head: "abc",
    reviewer: { address: "rev@shop", model: "m" },
    input: { task: { title: "Cart", done_when: [] } },
    ...(decision && { result: { decision, rationale: "why" } }),
  });
  const reviews = (...attempts) => ({ task: "shop/cart", attempts });
  const { fields, conflict } = merge(
    REVIEWS,
    reviews(attempt("a", 1), attempt("gone", 1)),
    reviews(attempt("b", 2, "APPROVE")),
    reviews(attempt("a", 1, "ESCALATE"), attempt("gone", 1), attempt("b", 3, "RETURN")),
  );

  expect(conflict).toBeUndefined();
  expect(fields().attempts.map(({ result }) => result.decision)).toEqual(["ESCALATE", "APPROVE", "RETURN"]);
  expect(new Set(fields().attempts.map(({ id }) => id)).size).toBe(3);
});

test("both sides' comments, spelling and line ends survive in a hand-written file", () => {
  const base = "# Ours\nproject: shop\ncheck: [lint]\nversion: 1.10\nrounds: 2\n";
  const ours = "# Ours\nproject: shop\n# fast\ncheck: [lint, unit]\nversion: 1.10\nrounds: 2\n";
  const theirs = "# Ours\nproject: shop\n# slow\ncheck: [lint, e2e]\nversion: 1.10\nrounds: 3 # enough\n";
  const { text, fields, conflict } = merge(
    "work/shop/project.yaml",
    base,
    ours,
    theirs.replaceAll("\n", "\r\n"),
  );

  expect(conflict).toBeUndefined();
  expect(fields().check.toSorted()).toEqual(["e2e", "lint", "unit"]);
  for (const line of ["# Ours", "# fast", "# slow", "version: 1.10", "rounds: 3 # enough"])
    expect(text).toContain(`${line}\r\n`);
});

test("the later checkpoint stands whole, and one message sent at two times is one message", () => {
  const at = (day, rest) => ({
    seat: "ann@shop",
    updated_at: `2026-01-0${day}`,
    summary: "s",
    next_action: "n",
    ...rest,
  });
  const later = at(3, { summary: "z" });
  const earlier = at(2, { summary: "a", next_action: "m" });
  expect(merge("work/shop/seats/ann/checkpoint.yaml", at(1), earlier, later).fields()).toEqual(later);

  const sent = (created_at) => ({ id: "M-1", created_at, body: "hello" });
  expect(
    merge("threads/T-1/M-1.yaml", undefined, sent("2026-01-02"), sent("2026-01-01")).conflict,
  ).toBeUndefined();
});

test("an edit outlives a deletion, and a sound version a broken one", () => {
  const edited = merge(TASK, todo, undefined, started);
  expect(edited).toMatchObject({ text: encode(started), conflict: { lost: [] } });
  expect(merge(TASK, todo, undefined, todo)).toMatchObject({ text: undefined });

  const marked = `<<<<<<< HEAD\n${encode(todo)}=======\n>>>>>>> other\n`;
  for (const broken of [marked, "title: [", encode({ ...todo, status: "nearly" })])
    expect(merge(TASK, todo, broken, started)).toMatchObject({
      text: encode(started),
      conflict: { lost: [broken] },
    });
  expect(merge(TASK, todo, marked, todo)).toMatchObject({ text: encode(todo), conflict: { lost: [marked] } });
});

test("other files merge by their lines", () => {
  const apart = merge("notes.md", "a\nb\nc\n", "A\nb\nc\nd\n", "a\nB\nc\ne\n");
  expect([apart.text, apart.conflict]).toEqual(["A\nB\nc\nd\ne\n", undefined]);
  expect(merge("notes.md", "a\n", "x\n", "y\n")).toMatchObject({ text: "x\n", conflict: { lost: ["y\n"] } });
});

const change = fc.tuple(
  fc.constantFrom("title", "blocker", "assign", "advance", "add", "prove", "reword", "drop"),
  fc.nat(3),
);

/** Each change that can apply writes a word of its own, by which it is looked for afterwards. */
function changed(base, side, changes) {
  const task = structuredClone(base);
  for (const [step, [kind, place]] of changes.entries()) {
    const word = `${side}_${step}_`;
    const criterion = task.done_when[place];
    if (task.status === "review" || task.status === "done") task.status = "done";
    else if (kind === "title" || kind === "blocker") task[kind] = word;
    else if (kind === "assign") task.assignee ??= `${word}@shop`;
    else if (kind === "add") task.done_when.splice(place, 0, { text: word });
    else if (kind === "drop") task.done_when.splice(place, 1);
    else if (kind === "reword" && criterion) task.done_when[place] = { text: word };
    else if (kind === "prove" && criterion && task.status === "in_progress") criterion.proof = word;
    else if (kind === "advance" && task.assignee && task.status === "todo") task.status = "in_progress";
    else if (kind === "advance" && task.assignee) {
      task.status = "review";
      for (const each of task.done_when) each.proof ??= word;
    }
  }
  return encode(task);
}

test("any two histories of a task merge symmetrically into a lawful task, and lose nothing", () => {
  const changes = fc.array(change, { maxLength: 6 });
  const property = fc.property(
    fc.constantFrom(todo, started, proven),
    changes,
    changes,
    (base, left, right) => {
      const sides = [changed(base, "left", left), changed(base, "right", right)];
      const { text, fields, conflict } = merge(TASK, base, ...sides);

      const kept = [text, ...(conflict?.lost ?? [])].join();
      for (const word of sides.join().match(/(?:left|right)_\d_/g) ?? []) expect(kept).toContain(word);

      const { status, assignee, done_when } = fields();
      if (status !== "todo") expect(assignee).toBeDefined();
      if (status === "review" || status === "done")
        expect(done_when.filter(({ proof }) => !proof)).toEqual([]);
    },
  );
  fc.assert(property, { seed: 10, numRuns: 600 });
});

test("any two texts merge symmetrically, and lose no new line", () => {
  const lines = (own) =>
    fc.array(fc.constantFrom("a", "b", "c", `${own}1`, `${own}2`)).map((each) => each.join("\n"));
  const property = fc.property(lines("o"), lines("x"), lines("y"), (base, ours, theirs) => {
    const { text, conflict } = merge("notes.md", base, ours, theirs);
    for (const line of `${ours}${theirs}`.match(/[xy]\d/g) ?? [])
      expect(`${text}${conflict?.lost}`).toContain(line);
  });
  fc.assert(property, { seed: 10, numRuns: 300 });
});
