import { groupBy } from "../../base/collections.ts";
import { cut, plural } from "../../base/wording.ts";
import type { TestCase } from "./cases.ts";
import { isNamedAsTest, isTestPath } from "./paths.ts";

export interface Weakening {
  phrases: string[];
  /** Whether tests were lost that nothing replaces. */
  isUnreplaced: boolean;
}

/** Ways to find an old test among the new, surest first. So a test may move, or change its name or its body. */
const IDENTITIES: ((test: TestCase) => string)[] = [
  ({ path, name, body }) => `${path}\0${name}\0${body}`,
  ({ name, body }) => `${name}\0${body}`,
  ({ path, name }) => `${path}\0${name}`,
  ({ body }) => body,
  ({ name }) => name,
];

const LONGEST_NAME = 80;

interface Surroundings {
  /** Whether a fixture or a snapshot was added or edited. */
  hasNewData: boolean;
  /** The changed files that still exist. */
  remaining: Set<string>;
}

/** Compares the tests of all changed files. */
export function findWeakening(
  before: TestCase[],
  after: TestCase[],
  { hasNewData, remaining }: Surroundings,
): Weakening {
  const { pairs, removed, added } = pairUp(before, after);
  const skipped = pairs.filter(([old, now]) => now.skips > old.skips);
  const reduced = pairs.filter(
    ([old, now]) => now.skips <= old.skips && now.assertions.length < old.assertions.length,
  );
  const emptied = reduced.filter(([, now]) => now.assertions.length === 0);

  const phrases = [
    ...skipped.map(([old]) => `${subject(old)} is skipped`),
    ...reduced.map(([old, now]) => {
      const lost = plural(old.assertions.length - now.assertions.length, "assertion");
      return `${subject(old)} ${now.assertions.length === 0 ? "no longer asserts anything" : `lost ${lost}`}`;
    }),
    ...removed.map((old) => {
      const isOverwritten = old.name === "" && remaining.has(old.path);
      return `${subject(old)} ${isOverwritten ? "no longer holds its test" : "was removed"}`;
    }),
  ];

  // A file whose last test is gone may still hold that test's assertions.
  const hadTests = new Set(before.map(({ path }) => path));
  const gained = added.filter(
    ({ path, name, assertions, skips }) =>
      assertions.length > 0 && skips === 0 && (name !== "" || !hadTests.has(path)),
  );
  const isUpdated = pairs.some(([old, now]) => now.assertions.some((line) => !old.assertions.includes(line)));
  const hasGain = hasNewData || isUpdated || gained.length > 0;
  // No experiment runs the old tests of a source file, so each of those needs a test in its place.
  const removedInline = removed.filter(({ path }) => !isTestPath(path));
  const isSwitchedOff = skipped.length > 0 || emptied.length > 0;

  return {
    phrases,
    isUnreplaced: isSwitchedOff || removedInline.length > gained.length || (phrases.length > 0 && !hasGain),
  };
}

/** Whether fewer tests or assertions are left. One that is skipped, empty or a copy of another does not count. */
export function hasShrunk(before: TestCase[], after: TestCase[]): boolean {
  const [old, now] = [before, after].map((cases) => {
    const working = cases.filter(({ assertions, skips }) => assertions.length > 0 && skips === 0);
    return [...new Map(working.map((test) => [test.body, test.assertions])).values()];
  }) as [string[][], string[][]];
  return now.length < old.length || now.flat().length < old.flat().length;
}

function pairUp(
  before: TestCase[],
  after: TestCase[],
): { pairs: [TestCase, TestCase][]; removed: TestCase[]; added: TestCase[] } {
  const pairs: [TestCase, TestCase][] = [];
  const removed = new Set(before);
  const added = new Set(after);

  for (const identity of IDENTITIES) {
    const candidates = groupBy(added, identity);
    for (const old of removed) {
      const now = candidates
        .get(identity(old))
        ?.find((each) => added.has(each) && isStillCollected(old, each));
      if (!now) continue;
      pairs.push([old, now]);
      removed.delete(old);
      added.delete(now);
    }
  }
  return { pairs, removed: [...removed], added: [...added] };
}

/** A test that moved to a file whose name the runner passes over is as good as gone. Cargo goes by folders. */
function isStillCollected(old: TestCase, now: TestCase): boolean {
  return isNamedAsTest(now.path) || !isNamedAsTest(old.path) || now.path.endsWith(".rs");
}

function subject({ path, name }: TestCase): string {
  return name === "" ? path : `${path}: "${cut(name, LONGEST_NAME)}"`;
}
