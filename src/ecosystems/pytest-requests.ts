// What a project asks of pytest by name, such as `fixture:mocker`. An installed plugin may be what answers.

export const TESTS = ["*test*.py"];
export const PYTEST_SETTINGS = ["*pytest.ini", "*pytest.toml", "*tox.ini", "*setup.cfg", "*pyproject.toml"];
export const COMMENT = /(^|\s)#.*/gm;
export const PYTEST_OPTIONS = /\baddopts\s*=\s*(\[[^\]]*|"""[^"]*|.*(\r?\n[ \t].*)*)/g;

/** For `git grep -E`: the lines of signatures and decorators, which are a small part of a large suite. */
export const SIGNATURE_LINE = String.raw`def |fixture|mark\.|^[[:space:]]*(\)|[[:alnum:]_]+([,:)]|[[:space:]]*$))`;

const FIXTURE = /@[\w.]*fixture\b[\s\S]*?\bdef (\w+)\(([^)]*)/g;
const FIXTURE_LIST = /\b(?:def test\w*|usefixtures|getfixturevalue)\(([^)]*)/g;

function ofKind(kind: string, names: string[] | null | undefined): string[] {
  return [...new Set(names)].map((name) => `${kind}:${name}`);
}

/** Only tests and fixtures are given fixtures, and the project's own hide a plugin's of the same name. */
export function askedByTests(tests: string): string[] {
  const text = tests.replace(COMMENT, "");
  const [own, lists] = [new Set<string>(), new Set<string>()];
  for (const [, list = ""] of text.matchAll(FIXTURE_LIST)) lists.add(list);
  for (const [, name = "", list = ""] of text.matchAll(FIXTURE)) {
    own.add(name);
    lists.add(list);
  }

  const names = [...lists].flatMap((list) => list.split(",")).flatMap((each) => /\w+/.exec(each) ?? []);
  const fixtures = names.filter((name) => !own.has(name));
  return [...ofKind("fixture", fixtures), ...ofKind("mark", text.match(/(?<=\bmark\.)\w+/g))];
}

export function askedBySettings(settings: string): string[] {
  const text = settings.replace(COMMENT, "");
  const sections = text.split(/^(?=\uFEFF?\[)/m);
  const own = sections.filter((each) => /^\uFEFF?\[(tool[.:])?pytest[.\]]/.test(each)).join("\n");
  const options = own.match(PYTEST_OPTIONS)?.join("\n");
  return [
    ...ofKind("option", options?.match(/(?<=[\s"'=])(--[\w-]+|-\w)/g)),
    ...ofKind("setting", own.match(/^\w+(?= *[=:])/gm)),
    ...ofKind("table", text.match(/(?<=^\[tool\.)pytest_\w+/gm)),
  ];
}
