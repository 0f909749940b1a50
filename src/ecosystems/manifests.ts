/** Folders that an install fills, by name at any depth. */
export const DEPENDENCY_FOLDERS: string[] = [
  "node_modules",
  ".yarn",
  ".pnpm-store",
  ".venv",
  "venv",
  "__pypackages__",
  "vendor",
  ".bundle",
  "deps",
  ".dart_tool",
  "Pods",
];

const NAMES = new Set(
  [
    "package.json package-lock.json npm-shrinkwrap.json .npmrc",
    "pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs yarn.lock .yarnrc .yarnrc.yml",
    "bun.lock bun.lockb bunfig.toml deno.json deno.jsonc deno.lock",
    "pyproject.toml setup.py setup.cfg uv.lock uv.toml poetry.lock poetry.toml pdm.lock pdm.toml",
    "Pipfile Pipfile.lock pip.conf .python-version",
    "Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml go.mod go.sum go.work go.work.sum",
    "Gemfile Gemfile.lock gems.rb gems.locked .ruby-version composer.json composer.lock mix.exs mix.lock",
    "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.lockfile",
    "Package.swift Package.resolved pubspec.yaml pubspec.lock Podfile Podfile.lock packages.lock.json",
  ].flatMap((names) => names.split(" ")),
);

const PATTERNS = [
  /(^|\/)(requirements|constraints)[^/]*\.(txt|in)$/,
  /(^|\/)requirements\/[^/]+\.(txt|in)$/,
  /\.(gemspec|csproj|fsproj)$/,
  /(^|\/)(\.cargo\/config(\.toml)?|\.bundle\/config)$/,
  /(^|\/)\.yarn\/(patches|plugins|releases)\//,
  /(^|\/)patches\/[^/]+\.patch$/,
];

/** Whether a change to this file can change what an install brings. */
export function isManifest(path: string): boolean {
  return NAMES.has(path.slice(path.lastIndexOf("/") + 1)) || PATTERNS.some((pattern) => pattern.test(path));
}
