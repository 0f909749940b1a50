import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { quote } from "shell-quote";
import { digest } from "../../base/names.ts";
import { readGitFile } from "../../git/layout.ts";
import { commonDir } from "../../git/repository.ts";
import { type SandboxAccess, type Confinee, type PathRule, rulesFor } from "./access.ts";
import {
  flattened,
  holdsCredential,
  isRepositorys,
  type GitSetting,
  withoutCredentials,
} from "./private-git-config.ts";
import { type PrivateGit, privateGitOf, withSubmodules } from "./private-git-files.ts";
import { preparePrivateGit } from "./private-git-folder.ts";
import { bringBack } from "./private-git-return.ts";

/** Gives the program a Git folder of its own, and of the real one only the objects. */
export async function gitAccess(
  confinee: Confinee,
  canMount = process.platform === "linux",
): Promise<SandboxAccess> {
  const { site, worktree, side, purpose } = confinee;
  const top = privateGitOf(worktree, side);
  if (!top) {
    const hidden = site ? [await commonDir(site.repository)] : [];
    return { rules: [...rulesFor("hidden", hidden), ...rulesFor("read", [join(worktree, ".git")])] };
  }

  // A hook runs in the middle of a commit, which began by doing this.
  if (side === "writer" && purpose !== "hook") await bringBack(worktree);
  const repos = await withSubmodules(top);
  const [settings = []] = await Promise.all(repos.map((repo) => preparePrivateGit(repo, confinee)));
  const own = canMount ? mountedAccess(top, repos, settings) : wrappedAccess(top, repos, settings, confinee);

  const rules = [
    ...rulesFor("hidden", [top.common]),
    ...rulesFor("read", hooksElsewhere(settings, confinee)),
    ...repos.flatMap(placesOf),
    ...(own.rules ?? []),
  ];
  return { ...own, rules };
}

function placesOf({ worktree, common, home, folder }: PrivateGit): PathRule[] {
  const objects = join(common, "objects");
  const borrowed = readGitFile(objects, "info/alternates")?.split("\n") ?? [];
  const stores = [objects, ...borrowed.map((path) => resolve(objects, path)), join(common, "lfs/objects")];
  return [...rulesFor("read", [...stores, home, join(worktree, ".git")]), ...rulesFor("write", [folder])];
}

/** The user's hooks may lie in the checkout, which is otherwise hidden. */
function hooksElsewhere(settings: GitSetting[], { env, side }: Confinee): string[] {
  const setting = settings.findLast(({ name }) => name === "core.hookspath")?.value ?? "";
  // A hook that is defined in config is a command line, whose first word is its program.
  const programs = settings
    .filter(({ name }) => /^hook\..+\.command$/.test(name))
    .map(({ value = "" }) => /^(?:"([^"]*)"|'([^']*)'|(\S*))/.exec(value)?.slice(1).join("") ?? "");
  const paths = [setting, ...programs].map((path) => path.replace(/^~(?=\/)/, env.HOME || homedir()));
  return side === "writer" ? paths.filter((path) => isAbsolute(path) && !path.startsWith("/dev/")) : [];
}

/** The user's own config files that hold a credential. */
function filesWithCredentials(settings: GitSetting[]): string[] {
  const found = settings.filter((setting) => !isRepositorys(setting) && holdsCredential(setting));
  return [...new Set(found.map(({ file }) => file))];
}

/** Each `.git` file is covered by one that names the private folder, so every tool finds that. */
function mountedAccess({ home }: PrivateGit, repos: PrivateGit[], settings: GitSetting[]): SandboxAccess {
  const links = repos.map((repo) => ({ path: join(repo.worktree, ".git"), from: join(repo.home, "link") }));
  const configs = filesWithCredentials(settings).map((path) => {
    const from = join(home, `config-${digest(path, 12)}`);
    writeFileSync(from, withoutCredentials(settings.filter(({ file }) => file === path)));
    return { path, from };
  });
  return { rules: [...links, ...configs].map((cover) => ({ ...cover, access: "read" })) };
}

/** Without mounts, a `git` at the front of PATH names the private folder. */
function wrappedAccess(
  { home }: PrivateGit,
  repos: PrivateGit[],
  settings: GitSetting[],
  { env }: Confinee,
): SandboxAccess {
  const bin = join(home, "bin");
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const real = folders.map((folder) => join(folder, "git")).find(existsSync) ?? "/usr/bin/git";
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "git"), wrapperScript(real, repos), { mode: 0o755 });

  // In the arguments, so that nothing which runs around the sandbox gets this PATH.
  const wrap: SandboxAccess["wrap"] = (sandbox) => ({
    argv: ["/usr/bin/env", `PATH=${bin}${delimiter}${sandbox.env.PATH ?? ""}`, ...sandbox.argv],
    env: sandbox.env,
  });

  const hidden = filesWithCredentials(settings);
  if (hidden.length === 0) return { wrap };
  const config = join(home, "users-config");
  writeFileSync(config, flattened(settings.filter((setting) => !isRepositorys(setting))));
  const variables = { GIT_CONFIG_GLOBAL: config, GIT_CONFIG_NOSYSTEM: "1" };
  return { wrap, rules: rulesFor("hidden", hidden), env: variables };
}

/** GIT_DIR cannot be set for the whole job, since tests make repositories of their own. */
function wrapperScript(real: string, repos: PrivateGit[]): string {
  const cases = repos.map(({ worktree, folder }) => `  ${quote([worktree])}) private=${quote([folder])} ;;`);
  return `#!/bin/sh
find_top() {
  while [ $# -gt 0 ]; do
    case $1 in
      -C) cd -P "\${2:-.}" || return; shift ;;
      -c) shift ;;
      --git-dir* | --bare | init | clone) return ;;
      -*) ;;
      *) break ;;
    esac
    shift
  done
  cd -P .
  until [ -e .git ] || [ -d objects -a -f HEAD ] || [ "$PWD" = / ]; do cd .. || return; done
  pwd
}
private=
[ -n "$GIT_DIR" ] || top=$(find_top "$@" 2>/dev/null)
[ -n "$GIT_DIR" ] || case $top in
${cases.join("\n")}
esac
[ -z "$private" ] || export GIT_DIR="$private" GIT_WORK_TREE="$top"
exec ${quote([real])} "$@"
`;
}
