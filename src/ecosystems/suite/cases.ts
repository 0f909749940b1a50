import { posix } from "node:path";

// Finds the tests in a file by their shape, in any language. The experiments judge a change; this only names losses.

export interface TestCase {
  path: string;
  /** Empty for a file that declares no tests, and is one as a whole. */
  name: string;
  /** Without its name, comments and layout. */
  body: string;
  assertions: string[];
  /** How many marks keep it from running or from failing: its own, its groups' and its file's. */
  skips: number;
}

const TITLED =
  /^\s*(?:await |Deno\.|t\.)?[xf]?(?:test|it|specify)(?:\.(?!describe|step|use|before|after)\w+(?:\(.*?\)(?=\())?)*[( ]\s*(["'`])(?<name>.*?)\1/;
const NAMED =
  /^\s*(?:async )?(?:def|func|(?:public )?function) (?:\(.*?\) )?(?<name>(?:[tT]est|Example|Fuzz)(?!Main\b)\w*)/;
const TEST_ATTRIBUTE = /#\[(?:\w+::)*(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test)\]/;
const FUNCTION = /\b(?:fn|fun|void|Task) `?(?<name>[\w ]+)`?\s*[(<]/;
/** Without this line, the tests in that module's file are not compiled. */
const TEST_MODULE = /#\[cfg\(.*\)\]\s*(?:pub\S* )?(?<name>mod \w*tests?);/;
const ATTRIBUTE_LINE = /^\s*(?:@[\w.]+(?:\(.*)?|#\[.*\]|\[\w.*\])\s*$/;

const ASSERTION =
  /assert|\b(?:expect|should|verify|check|must)\w*\s*[(.!]|\brequire\.[A-Z]|\bt\.(?:Error|Fatal|Fail|is|ok|true|false|equal|deepEqual|throws)|\b(?:raises|throw|raise|panic)\b|\.unwrap\(|\bexit[ (]1|^\s*(?:if |! )?(?:\[\[?|test|grep|diff|cmp) /i;
const NO_ASSERTION =
  /\bassert(?:\.ok|True|!)?[ (]\s*(?:true|1)\s*(?:\)|$)|expect\(true\)|^\s*(?:import|from|use) |\brequire\(/i;
const SKIP =
  /\b(?:test|it|describe|suite|context|t|this|mark|pytest|unittest)\.(?:skip|todo|fail(?:s|ing)\b|xfail|expectedFailure|runIf)|\bt\.Skip|\bx(?:it|test|describe)\b|\b(?:test|it|describe|suite)\(\s*"",\s*\{[^}]*\b(?:skip|todo)\b(?!: *false)|[sS]kipTest\b|@(?:skip|Disabled|Ignore)|#\[(?:ignore|should_panic|cfg_attr\(.*ignore|cfg\((?!test\)))|\bif \(?(?:[fF]alse|0)\b/g;
const SKIPS_FILE =
  /^(?:\/\/go:build |\/\/ \+build |#!\[cfg\((?!test\))|pytestmark\b.*(?:skip|xfail)|pytest\.skip\(|__test__ = False|(?:(?:process|sys|os)\._?)?exit[ (]0)/gm;
const EXCLUSIVE = /\b(?:test|it|describe|suite)\.only\b|^\s*f(?:it|describe)\(/m;
const RETURNS_AT_ONCE = /^[^\n]*?(?:\{\s*|:\s+)return(?: Ok\(\(\)\))?\s*(?:;|\n|$)/;

/** Code in a test file that takes over the whole run, and the parts of a build script that bear on tests. */
const HOOKS: [path: RegExp, start: RegExp][] = [
  [/_test\.go$/, /^func (?:TestMain|init)\(/],
  [
    /(^|\/)(tests?\/.*|test[^/]*|[^/]*_test)\.py$/,
    /^(?:def (?:load_tests|pytest_\w+)\(|pytest_plugins\b)|\bos\._exit\(/,
  ],
  [/(^|\/)setup\.py$/, /\bpytest11\b/],
  [/\.gradle(\.kts)?$/, /^(?!.*(?:Implementation|Only)\b).*\b[tT]est\b/],
];

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g;
/** Longer lines are data, or generated. */
const LONGEST_LINE = 1000;

/** The tests of a test file. */
export function casesOfTestFile(path: string, text: string): TestCase[] {
  const lines = codeLines(path, text);
  const declared = declaredCases(path, lines);
  const whole = testCase(path, "", lines, count(lines.join("\n"), SKIPS_FILE));
  return declared.length > 0 || whole.assertions.length === 0 ? declared : [whole];
}

export function mayHoldInlineTests(path: string): boolean {
  return /\.(rs|py|[cm]?[jt]sx?)$/.test(path);
}

/** The tests that a source file holds beside its code. */
export function casesOfSourceFile(path: string, text: string): TestCase[] {
  if (path.endsWith(".py")) return pythonExamples(path, text);
  if (path.endsWith(".rs"))
    return [...declaredCases(path, codeLines(path, text)), ...rustExamples(path, text)];
  return /^\s*if \(import\.meta\.vitest\b/m.test(text) ? declaredCases(path, codeLines(path, text)) : [];
}

/** One of these stands in each source file that `casesOfSourceFile` finds a test in. */
export const SIGNS_OF_INLINE_TESTS = [">>>", "#[", "```", "import.meta.vitest"];

export function mayHoldHooks(path: string): boolean {
  return HOOKS.some(([paths]) => paths.test(path));
}

/** The parts of a file that are harness, although the rest of it is not. */
export function hooksIn(path: string, text: string): string {
  const start = HOOKS.find(([paths]) => paths.test(path))?.[1];
  if (!start) return "";

  const lines = codeLines(path, text);
  return lines.flatMap((line, at) => (start.test(line) ? blockAt(lines, at) : [])).join("\n");
}

function codeLines(path: string, text: string): string[] {
  const comment = /\.(py|rb|sh|bash|bats|exs)$/.test(path) ? /^\s*#/ : /^\s*\/\/(?!go:build | \+build )/;
  return text
    .replace(/^[ \t]*\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/gm, "")
    .split(/\r?\n/)
    .map((line) => line.slice(0, LONGEST_LINE))
    .filter((line) => line.trim() !== "" && !comment.test(line));
}

function declaredCases(path: string, lines: string[]): TestCase[] {
  const code = lines.join("\n");
  const fileSkips = count(code, SKIPS_FILE);
  const hasExclusive = EXCLUSIVE.test(code.replace(STRING, '""'));
  const cases: TestCase[] = [];
  const around: { indent: number; header: string }[] = [];
  let attributes: string[] = [];

  for (const [at, line] of lines.entries()) {
    if (ATTRIBUTE_LINE.test(line)) {
      attributes.push(...blockAt(lines, at));
      continue;
    }
    // The further lines of an attribute.
    if (attributes.includes(line)) continue;

    const header = [...attributes, line].join("\n");
    const indent = indentOf(line);
    while ((around.at(-1)?.indent ?? -1) >= indent) around.pop();

    const name = nameDeclared(header, line, lines[at + 1] ?? "");
    if (name !== undefined) {
      const block = blockAt(lines, at);
      const groups = around.map((group) => group.header).join("\n");
      const isLeftOut = hasExclusive && !EXCLUSIVE.test(`${groups}\n${header}`);
      const marks = count([groups, ...attributes, ...block].join("\n").replace(STRING, '""'), SKIP);
      const skips = fileSkips + marks + Number(isLeftOut) + Number(RETURNS_AT_ONCE.test(block.join("\n")));
      cases.push(testCase(path, name, [...attributes, ...block], skips));
    }
    around.push({ indent, header });
    attributes = [];
  }
  return cases;
}

function nameDeclared(header: string, line: string, next: string): string | undefined {
  const match =
    TITLED.exec(line.endsWith("(") ? line + next : line) ??
    NAMED.exec(line) ??
    (TEST_ATTRIBUTE.test(header.replace(STRING, '""')) ? FUNCTION.exec(line) : TEST_MODULE.exec(header));
  return match?.groups?.name;
}

/** The line, and those that belong to it by their indentation or by a bracket that is still open. */
function blockAt(lines: string[], start: number): string[] {
  const indent = indentOf(lines[start] ?? "");
  let open = 0;
  let end = start;
  for (; end < lines.length; end++) {
    const line = lines[end] ?? "";
    const isOutside = end > start && indentOf(line) <= indent;
    if (isOutside && (open <= 0 || TITLED.test(line) || NAMED.test(line) || TEST_ATTRIBUTE.test(line))) break;

    const code = line.replace(STRING, "");
    open += count(code, /[([{]/g) - count(code, /[)\]}]/g);
  }
  return lines.slice(start, end);
}

function testCase(path: string, name: string, lines: string[], skips: number): TestCase {
  const unnamed = lines.join("\n").replace(name, "");
  const assertions = unnamed.split("\n").filter((line) => ASSERTION.test(line) && !NO_ASSERTION.test(line));
  return { path, name, body: withoutLayout(unnamed), assertions: assertions.map(withoutLayout), skips };
}

/** Doctests, each named for the definition above it. */
function pythonExamples(path: string, text: string): TestCase[] {
  if (!text.includes(">>> ")) return [];

  return text.split(/^(?=[ \t]*(?:async def|def|class) )/m).flatMap((part) => {
    const examples = part.match(/^[ \t]*>>> .*(?:\r?\n(?![ \t]*(?:>>>|"""|'''))[ \t]*\S.*)*/gm);
    const owner = /^\s*(?:async def|def|class) (\w+)/.exec(part)?.[1] ?? posix.basename(path);
    return examples
      ? exampleCase(path, owner, examples, count(examples.join("\n"), /doctest: *\+SKIP/g))
      : [];
  });
}

/** Documentation tests, each named for the item below it. */
function rustExamples(path: string, text: string): TestCase[] {
  const comments = text.matchAll(/((?:^[ \t]*\/\/[/!].*\r?\n)+)(?:[ \t]*#\[.*\r?\n)*(.*)/gm);
  return [...comments].flatMap(([, comment = "", item = ""]) => {
    const owner =
      /\b(?:fn|struct|enum|trait|type|mod|macro_rules!) (\w+)/.exec(item)?.[1] ?? posix.basename(path);
    const fences = comment.replace(/^[ \t]*\/\/[/!]/gm, "").matchAll(/```(.*)\r?\n([\s\S]*?)```/g);
    return [...fences].flatMap(([, marks = "", code = ""]) => {
      const isRust = /^\s*$|rust|ignore|no_run|should_panic|compile_fail|edition/.test(marks);
      const skips = count(marks, /ignore|no_run|should_panic|compile_fail/g);
      return isRust ? exampleCase(path, owner, code.trim().split("\n"), skips) : [];
    });
  });
}

function exampleCase(path: string, owner: string, lines: string[], skips: number): TestCase {
  const assertions = lines.map(withoutLayout).filter((line) => line !== "");
  return { path, name: `the example of ${owner}`, body: assertions.join(""), assertions, skips };
}

function withoutLayout(code: string): string {
  return code.replace(/\s+/g, "");
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
