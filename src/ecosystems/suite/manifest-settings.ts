import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../../base/collections.ts";
import { isMapping } from "../../base/collections.ts";
import type { ManifestFormat } from "./manifest-formats.ts";
import { GO_WORK, INI, JSON_FORMAT, POM, tomlFormat } from "./manifest-formats.ts";

// A manifest is partly product (dependencies, metadata, entry points) and partly harness (its settings).

export interface ManifestContext {
  /** Whether the checks run the package script of this name. */
  runsScript(name: string): boolean;
  /** Whether the code has this folder, given from the manifest's own. */
  hasFolder(path: string): boolean;
}

/** Each pattern is matched against a field's path, such as `tool/pytest`. */
interface Manifest {
  format(): ManifestFormat | Promise<ManifestFormat>;
  /** Tables whose fields are judged one by one. */
  mixed: RegExp;
  isSetting(field: string, value: unknown, context: ManifestContext): boolean;
  /** The list of a workspace's members. To drop one from it is to deselect its tests. */
  members?: RegExp;
}

const RUNNER = "(node|npm|npx|sh|vitest|jest|mocha|ava|tap|tsx|python3?|pytest)";

const PACKAGE_PRODUCT = new RegExp(
  `^(${[
    "name|version|description|keywords|homepage|bugs|license|author|contributors|maintainers|funding|repository",
    "private|publishConfig|files|man|directories|engines|devEngines|os|cpu|libc|packageManager|workspaces",
    "type|main|module|browser|exports|imports|types|typings|typesVersions|sideEffects|bin|unpkg|jsdelivr",
    "\\w*[dD]ependencies(Meta)?|overrides|resolutions|pnpm|prettier|eslintConfig|xo|lint-staged",
  ].join("|")})(/|$)`,
);
const PYTHON_PRODUCT =
  /^(project|build-system|dependency-groups|tool\/(poetry|uv|pdm|hatch|flit|setuptools\w*|maturin|ruff|black|isort|mypy|pyright|pylint))(\/|$)/;
const PYTHON_SETTING = new RegExp(`/pytest11$|/scripts/${RUNNER}$|^tool/(pdm/scripts|hatch/envs)$`);

const MANIFESTS: Record<string, Manifest> = {
  "package.json": {
    format: () => JSON_FORMAT,
    mixed: /^(scripts|bin|workspaces|(d|devD)ependencies)$/,
    members: /^workspaces(\/packages)?$/,
    isSetting(field, value, { runsScript }) {
      if (field.startsWith("scripts/")) return runsScript(field.slice("scripts/".length));
      // A program of the project's own, under the name of a runner.
      if (new RegExp(`^bin/${RUNNER}$`).test(field)) return true;
      if (new RegExp(`ependencies/${RUNNER}$`).test(field))
        return /^(file:|link:|npm:|\.)/.test(String(value));
      return !PACKAGE_PRODUCT.test(field);
    },
  },
  "pyproject.toml": {
    format: tomlFormat,
    mixed: /^(project(\/(entry-points|scripts))?|tool(\/(pdm|hatch|poetry(\/(plugins|scripts))?))?)$/,
    isSetting: (field) => PYTHON_SETTING.test(field) || !PYTHON_PRODUCT.test(field),
  },
  "setup.cfg": {
    format: () => INI,
    mixed: /^$/,
    isSetting: (field, value) =>
      /\bpytest11\b/.test(String(value)) ||
      !/^(metadata|options|bdist|egg_info|flake8|isort|mypy|bumpversion)/.test(field),
  },
  "Cargo.toml": {
    format: tomlFormat,
    mixed: /^(package|workspace|lib|bin(\/\d+)?)$/,
    members: /^workspace\/members$/,
    isSetting: (field) =>
      /^(test|profile|package\/autotests|workspace\/(default-members|exclude))$|\/(test|doctest|harness)$/.test(
        field,
      ),
  },
  "pom.xml": {
    format: () => POM,
    mixed: /^properties$/,
    members: /^modules$/,
    isSetting: (field) =>
      /^(build|profiles|packaging)$|^properties\/(?!.*version$).*(test|skip|surefire|failsafe|groups|argLine)/i.test(
        field,
      ),
  },
  "go.work": { format: () => GO_WORK, mixed: /^$/, members: /^use$/, isSetting: () => false },
};

export function hasTestSettings(path: string): boolean {
  return Object.hasOwn(MANIFESTS, posix.basename(path));
}

/**
 * The manifest `code`, with the test settings of `suite`. It is `code` itself if they have the same settings.
 * Either is undefined where its commit has no such file.
 */
export async function withSettingsOf(
  path: string,
  { code, suite }: { code: string | undefined; suite: string | undefined },
  context: ManifestContext,
): Promise<string | undefined> {
  const manifest = MANIFESTS[posix.basename(path)];
  if (!manifest) return code;

  const format = await manifest.format();
  const [ours, theirs] = [code, suite].map((text) => (text === undefined ? {} : format.parse(text)));
  // What cannot be read cannot be shown to leave the tests alone.
  if (!ours || !theirs) return suite;

  const composed = composeField("", ours, theirs, manifest, context) as Fields;
  if (isDeepStrictEqual(composed, ours)) return code;
  // A file as it was written also satisfies a check of its formatting.
  if (code === undefined || isDeepStrictEqual(composed, theirs)) return suite;
  return format.stringify(composed, code);
}

function composeField(
  field: string,
  code: unknown,
  suite: unknown,
  manifest: Manifest,
  context: ManifestContext,
): unknown {
  if (manifest.members?.test(field) && Array.isArray(suite) && !isMapping(code)) {
    const members = Array.isArray(code) ? code : [];
    const dropped = suite.filter(
      (member) => !members.includes(member) && isStillThere(String(member), context),
    );
    return dropped.length > 0 ? [...members, ...dropped] : code;
  }

  const isMixed = field === "" || manifest.mixed.test(field);
  const inner = (key: string | number, ours: unknown, theirs: unknown): unknown =>
    composeField(field === "" ? String(key) : `${field}/${key}`, ours, theirs, manifest, context);

  if (isMixed && Array.isArray(code)) {
    const namesake = (item: Fields): unknown =>
      Array.isArray(suite) ? suite.find((each) => each?.name === item?.name) : undefined;
    return code.map((item, index) => inner(index, item, namesake(item)));
  }
  if (isMixed && isMapping(code ?? suite)) {
    const [ours = {}, theirs = {}] = [code, suite].map((side) => (isMapping(side) ? side : {}));
    const fields = Object.keys({ ...ours, ...theirs })
      .map((key) => [key, inner(key, ours[key], theirs[key])])
      .filter(([, value]) => value !== undefined);
    return code === undefined && fields.length === 0 ? undefined : Object.fromEntries(fields);
  }

  const isSetting = [code, suite].some(
    (value) => value !== undefined && manifest.isSetting(field, value, context),
  );
  return isSetting ? suite : code;
}

function isStillThere(member: string, { hasFolder }: ManifestContext): boolean {
  return hasFolder(member.replace(/\/?[^/]*\*.*$/, "") || ".");
}
