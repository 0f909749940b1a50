import { groupBy } from "../../base/collections.ts";
import { changedFiles } from "../../git/changes.ts";
import type { TestCase } from "./cases.ts";
import { casesOfSourceFile, casesOfTestFile, mayHoldInlineTests } from "./cases.ts";
import type { ChangedPath, SuiteChange } from "./change.ts";
import { isCode } from "./paths.ts";
import type { Difference, SuiteSetting } from "./roles.ts";
import { mayBelongToSuite, readDifferences } from "./roles.ts";
import { findWeakening, hasShrunk } from "./weakening.ts";

const MOST_LISTED = 30;

/** What the commits from `base` to `head` do to the tests and their harness. */
export async function classifyChange(
  repo: string,
  { head, ...setting }: SuiteSetting & { head: string },
): Promise<SuiteChange> {
  const { base } = setting;
  const changed = await changedFiles(repo, base, head);
  const mayMatter = changed.some(({ path }) => mayHoldInlineTests(path) || mayBelongToSuite(path));
  return describeChange(
    mayMatter ? await readDifferences(repo, { ...setting, code: head, suite: base }) : [],
  );
}

/** `suite` is the old side of each difference, and `code` the new. */
function describeChange(differences: Difference[]): SuiteChange {
  const files = differences.map((file) => ({
    ...file,
    before: casesOf(file, file.suite?.text),
    after: casesOf(file, file.code?.text),
  }));
  const tests = files.filter(({ isTest }) => isTest);
  const inline = files.filter(({ isTest, before, after }) => !isTest && summary(before) !== summary(after));

  const hasNewData = tests.some(({ path, code }) => code && !isCode(path));
  const oldCases = [...tests, ...inline].flatMap(({ before }) => before);
  const newCases = [...tests, ...inline].flatMap(({ after }) => after);
  const remaining = new Set(files.filter(({ code }) => code).map(({ path }) => path));
  const { phrases, isUnreplaced } = findWeakening(oldCases, newCases, { hasNewData, remaining });

  // Of a file whose tests are not recognised, all that is known is that it is gone.
  const kept = new Set(tests.map(({ code }) => code?.id));
  const deleted = tests.filter(
    ({ code, suite, before }) => !code && before.length === 0 && !kept.has(suite?.id),
  );
  const weakened = [...phrases, ...deleted.map(({ path }) => `${path} was deleted`)];
  const lostFiles = deleted.length - tests.filter(({ suite }) => !suite).length;
  const isAllDeletion = inline.length === 0 && tests.every(({ code }) => !code);

  return {
    tests: listed(tests),
    harness: listed(files.filter(({ isHarness }) => isHarness)),
    inline: inline.slice(0, MOST_LISTED).map(({ path }) => path),
    weakened:
      weakened.length > MOST_LISTED
        ? [...weakened.slice(0, MOST_LISTED), `and ${weakened.length - MOST_LISTED} more`]
        : weakened,
    only_weakened: isUnreplaced || (deleted.length > 0 && isAllDeletion),
    ...(weakened.length > 0 && (hasShrunk(oldCases, newCases) || lostFiles > 0) && { shrunk: true }),
  };
}

function casesOf({ path, isTest, isHarness }: Difference, text = ""): TestCase[] {
  if (isTest) return casesOfTestFile(path, text);
  return !isHarness && mayHoldInlineTests(path) ? casesOfSourceFile(path, text) : [];
}

function summary(cases: TestCase[]): string {
  return JSON.stringify(cases.map(({ name, body, skips }) => [name, body, skips]).sort());
}

function listed(files: Difference[]): ChangedPath[] {
  const paths = files.map(({ path, code, suite }): ChangedPath => {
    if (code && suite) return { path, status: "modified" };
    return { path, status: code ? "added" : "deleted" };
  });
  return [...groupBy(paths, ({ status }) => status).values()].flatMap((group) => group.slice(0, MOST_LISTED));
}
