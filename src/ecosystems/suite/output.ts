import { stripVTControlCharacters } from "node:util";

export interface TestOutput {
  /**
   * False if a compiler stopped the run before any test failed, so that the run says nothing of the tests. A file
   * that an interpreter cannot load is a failure like any other: that is how its runner counts it.
   */
  built: boolean;
  /** A runner said that it found no tests, or skipped them all, and no other said that it ran one. */
  ranNone: boolean;
  /** The names of the first tests that failed. Empty for a runner that is not known, whatever its exit status. */
  failures: string[];
}

const MOST_FAILURES = 20;
const LONGEST_LINE = 400;

/** The first group of each is the test's name. */
const FAILURES = [
  /^\s*not ok \d+ (?:- )?(?!.* # (?:TODO|SKIP))(.+)/, // TAP, which node:test writes to a pipe before Node.js 23
  /^\s*✖ (.+) \([\d.]+ms\)$/, // node:test
  /^ FAIL {2}(.+?)(?: \[ .+ \])?$/, // Vitest
  /^ {2}● (?!Console$|Test suite failed to run|Validation |Deprecation )(.+)/, // Jest
  /^(?:FAILED|ERROR) (\S+\.\w+(?:::.+?)?)(?: - .*)?$/, // pytest
  /^(?:FAIL|ERROR): (\S+ \(.+?\))/, // unittest
  /^\s*--- FAIL: (\S+)/, // Go
  /^test (.+) \.\.\. FAILED$/, // Cargo
  /^(\S.*) --- FAILED$/, // Cargo, with --quiet
  /^\[ERROR\] (?!Tests run:)(\S+?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!/, // Maven
];

const COMPILER_ERRORS = [
  /^FAIL\s+\S+ \[(?:build|setup) failed\]/, // Go
  /^error: could not compile /, // Cargo
  /^\[ERROR\] COMPILATION ERROR/, // Maven
  /^> Compilation failed/, // Gradle
  /^\S.*\berror TS\d+: /, // tsc
];

const SOME_RAN = [
  /^[#ℹ] (?:pass|fail) [1-9]/, // node:test
  /^\s*Tests:? .*\b[1-9]\d* (?:passed|failed)/, // Vitest and Jest
  /^\s+[1-9]\d* (?:passing|failing)\b/, // Mocha
  /^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:passed|failed)\b.* in [\d.]+s/, // pytest
  /^Ran ([1-9]\d*) tests? in (?!.* OK \(skipped=\1\))/, // unittest
  /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*\[no tests to run\])/, // Go
  /^test result: \w+\. [1-9]\d* passed/, // Cargo
  /Tests run: ([1-9]\d*),(?!.* Skipped: \1\b)/, // Maven
];

/** These are read only where nothing says that a test ran. */
const NONE_RAN = [
  /^[#ℹ] pass 0$/, // node:test
  /^No test(?: file)?s found|^\s*Tests:? +\d+ (?:skipped|todo)/, // Vitest and Jest
  /^\s+0 passing\b|^Error: No test files found/, // Mocha
  /^(?:=+ )?(?:no tests ran|\d+ (?:skipped|deselected)\b.*) in [\d.]+s/, // pytest
  /^Ran \d+ tests? in /, // unittest
  /\[no test(?: files|s to run)\]$/, // Go
  /^test result: ok\. 0 passed/, // Cargo
  /^\[INFO\] (?:No tests to run|Tests are skipped)\.|Tests run: \d+,/, // Maven
];

/** What the output of a check says of its tests. One check may run several runners. */
export function readTestOutput(output: string, exitStatus: number): TestOutput {
  const lines = stripVTControlCharacters(output)
    .replace(/^(Ran \d+ tests? in \S+)\s+(?=OK )/gm, "$1 ")
    .split(/\r\n?|\n/)
    .map((line) => line.slice(0, LONGEST_LINE).trimEnd());
  const says = (patterns: RegExp[]): boolean =>
    lines.some((line) => patterns.some((each) => each.test(line)));

  // Tests of a runner, or of a compiler, may print anything and still pass.
  const failures = exitStatus === 0 ? [] : failuresIn(lines);
  const built = exitStatus === 0 || failures.length > 0 || !says(COMPILER_ERRORS);
  const ranNone = built && failures.length === 0 && says(NONE_RAN) && !says(SOME_RAN);
  return { built, ranNone, failures };
}

function failuresIn(lines: string[]): string[] {
  const named = lines.flatMap((line) => FAILURES.flatMap((pattern) => pattern.exec(line)?.[1] ?? []));
  return [...new Set([...named, ...unloadedByJest(lines), ...mochaFailures(lines)])].slice(0, MOST_FAILURES);
}

function unloadedByJest(lines: string[]): string[] {
  return lines.flatMap((line, at) =>
    line.endsWith("● Test suite failed to run")
      ? (/^ ?FAIL +(\S+)/.exec(lines[at - 1] ?? "")?.[1] ?? [])
      : [],
  );
}

/** After its totals, Mocha numbers each failure and spreads its title over lines, of which the last ends in a colon. */
function mochaFailures(lines: string[]): string[] {
  const totals = lines.findIndex((line) => /^ {2}\d+ failing$/.test(line));
  if (totals < 0) return [];

  const titles = lines
    .slice(totals)
    .join("\n")
    .matchAll(/^ {2}\d+\) ((?:.+\n){0,9}?.+):$/gm);
  return Array.from(titles, ([, title = ""]) => title.replace(/\s+/g, " "));
}
