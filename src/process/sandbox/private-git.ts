import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { shellWord } from "../../base/shell-word.ts";
import { askGit } from "../../git/git.ts";
import { readGitFile } from "../../git/layout.ts";
import { readSymbolicRef } from "../../git/ref-files.ts";
import { commonDir } from "../../git/repository.ts";
import { namesIn, removeTree, tryStat } from "../../store/files.ts";
import {
  flattened,
  formatConfig,
  formatSetting,
  type GitSetting,
  holdsCredential,
  inheritedConfig,
  isRepositorys,
  readAllSettings,
  withoutCredentials,
} from "./private-git-config.ts";
import {
  copyIndex,
  type GitBaseline,
  type PrivateGit,
  parseRefs,
  plainFilesIn,
  privateGitOf,
  type Refs,
  readBaseline,
  readPlain,
  readPrivateRefs,
  STATE_FILES,
  withSubmodules,
  writeBaseline,
} from "./private-git-files.ts";
import { importJobCommits } from "./private-git-import.ts";
import { type PathRule, rulesFor, type SandboxAccess, type SandboxRequest } from "./rules.ts";

/** Gives the program a Git folder of its own, and of the real one only the objects. */
export async function gitAccess(
  confinee: SandboxRequest,
  canMount = process.platform === "linux",
): Promise<SandboxAccess> {
  const { site, worktree, side, purpose } = confinee;
  const top = privateGitOf(worktree, side);
  if (!top) {
    const hidden = site ? [await commonDir(site.repository)] : [];
    return { rules: [...rulesFor("hidden", hidden), ...rulesFor("read", [join(worktree, ".git")])] };
  }

  // A hook runs in the middle of a commit, which began by doing this.
  if (side === "writer" && purpose !== "hook") await importJobCommits(worktree);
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
function hooksElsewhere(settings: GitSetting[], { env, side }: SandboxRequest): string[] {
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
  { env }: SandboxRequest,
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
  const cases = repos.map(
    ({ worktree, folder }) => `  ${shellWord(worktree)}) private=${shellWord(folder)} ;;`,
  );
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
exec ${shellWord(real)} "$@"
`;
}

// Whatever is written in a private folder is first removed from its top, so no link that a job left is followed.

const UNSHARED_REFS = /^refs\/(stash$|deskmoot\/kept\/|bisect\/|worktree\/|rewritten\/)/;
const UNFINISHED = /^(rebase-(merge|apply)|sequencer|commondir|.*_HEAD|AUTO_MERGE|SQUASH_MSG|.*\.lock)$/;
const DEFAULT_BRANCH = "refs/remotes/origin/HEAD";

/** Makes the private folder, or has it follow the real one. Gives the settings that hold in the worktree. */
async function preparePrivateGit(
  repo: PrivateGit,
  { env, purpose, side, unseenBranches }: SandboxRequest,
): Promise<GitSetting[]> {
  const [settings, listing] = await Promise.all([
    readAllSettings(repo.worktree, env),
    askGit(repo.worktree, ["show-ref", "--head"], { env }),
  ]);
  const { HEAD: head = "", ...all } = parseRefs(listing ?? "");
  const branch = await readSymbolicRef(repo.gitDir);
  const isUnseen = (name: string): boolean =>
    unseenBranches !== undefined && name !== branch && name.startsWith(`refs/heads/${unseenBranches}`);
  const refs = Object.fromEntries(
    Object.entries(all).filter(([name]) => !UNSHARED_REFS.test(name) && !isUnseen(name)),
  );

  const earlier = readBaseline(repo);
  const isWhole = earlier !== undefined && tryStat(repo.folder, lstatSync)?.isDirectory() === true;
  if (!isWhole) await create(repo);
  else if (earlier.purpose === "setup") await keepWhatSetupSet(repo, earlier);

  const pending = side === "writer";
  const baseline: GitBaseline = { kept: [], notices: [], ...earlier, branch, head, refs, purpose, pending };
  await writeConfigAndHooks(repo, settings);
  if (pending || !isWhole || earlier.head !== head) await writeState(repo, baseline, earlier?.refs ?? {});
  writeBaseline(repo, baseline);
  return settings;
}

async function create({ gitDir, common, home, folder }: PrivateGit): Promise<void> {
  await removeTree(folder);
  mkdirSync(join(folder, "objects/info"), { recursive: true });
  mkdirSync(join(folder, "objects/pack"));
  // Git LFS finds the real folder's files through this too.
  writeFileSync(join(folder, "objects/info/alternates"), `${join(common, "objects")}\n`);
  copyIfThere(join(common, "shallow"), join(folder, "shallow"));
  copyIfThere(join(gitDir, "git-crypt/keys"), join(folder, "git-crypt/keys"));
  writeFileSync(join(home, "link"), `gitdir: ${folder}\n`);
}

/** A setup may install hooks. What any other program does to config and hooks ends with that program. */
async function keepWhatSetupSet(repo: PrivateGit, earlier: GitBaseline): Promise<void> {
  const { common, home, folder } = repo;
  const kept = join(home, "setup");
  await removeTree(kept);
  mkdirSync(kept);

  for (const name of ["config", ...plainFilesIn(folder, "hooks")]) {
    const content = readPlain(folder, name);
    const real = join(common, name);
    if (!content || (tryStat(real)?.isFile() && content.equals(readFileSync(real)))) continue;
    mkdirSync(dirname(join(kept, name)), { recursive: true });
    writeFileSync(join(kept, name), content, { mode: statSync(join(folder, name)).mode & 0o777 });
  }
  // A link is copied as a link, which only confined programs follow.
  const hooks = join(folder, "hooks");
  for (const name of tryStat(hooks, lstatSync)?.isDirectory() ? namesIn(hooks) : []) {
    if (lstatSync(join(hooks, name)).isSymbolicLink())
      cpSync(join(hooks, name), join(kept, "hooks", name), { verbatimSymlinks: true });
  }
  writeBaseline(repo, { ...earlier, purpose: undefined });
}

async function writeConfigAndHooks(
  { common, home, folder }: PrivateGit,
  settings: GitSetting[],
): Promise<void> {
  await Promise.all(["config", "hooks", "info"].map((name) => removeTree(join(folder, name))));

  const inherited = join(home, "inherited");
  writeFileSync(inherited, inheritedConfig(settings));
  const fresh = formatConfig(settings) + formatSetting("include.path", inherited);
  writeFileSync(join(folder, "config"), readPlain(home, "setup/config") ?? fresh);

  for (const name of ["hooks", "info"]) mkdirSync(join(folder, name));
  for (const name of ["info/exclude", "info/attributes"]) copyIfThere(join(common, name), join(folder, name));

  const installed = namesIn(join(home, "setup/hooks"));
  for (const name of namesIn(join(common, "hooks"))) {
    if (!name.endsWith(".sample") && !installed.includes(name))
      copyIfThere(join(common, "hooks", name), join(folder, "hooks", name));
  }
  if (installed.length > 0)
    cpSync(join(home, "setup/hooks"), join(folder, "hooks"), { recursive: true, verbatimSymlinks: true });
}

async function writeState(
  repo: PrivateGit,
  { branch, head, refs }: GitBaseline,
  earlier: Refs,
): Promise<void> {
  const { gitDir, common, home, folder } = repo;
  // The job's stash, and the branches and tags that it made, are there for its next turn.
  const own = Object.entries(readPrivateRefs(repo)).filter(([name]) => !(name in earlier));
  const lines = Object.entries({ ...Object.fromEntries(own), ...refs }).map(
    ([name, id]) => `${id} ${name}\n`,
  );
  writeFileSync(join(home, "packed-refs"), lines.join(""));
  if (tryStat(join(folder, "packed-refs"), lstatSync)?.isDirectory())
    await removeTree(join(folder, "packed-refs"));
  renameSync(join(home, "packed-refs"), join(folder, "packed-refs"));

  const stale = namesIn(folder).filter(
    (name) => UNFINISHED.test(name) || ["HEAD", "refs", "index", ...STATE_FILES].includes(name),
  );
  await Promise.all(stale.map((name) => removeTree(join(folder, name))));

  mkdirSync(join(folder, "refs/heads"), { recursive: true });
  writeFileSync(join(folder, "HEAD"), `${branch ? `ref: ${branch}` : head}\n`);
  const usual = refs[DEFAULT_BRANCH] && (await readSymbolicRef(common, DEFAULT_BRANCH));
  if (usual) {
    mkdirSync(dirname(join(folder, DEFAULT_BRANCH)), { recursive: true });
    writeFileSync(join(folder, DEFAULT_BRANCH), `ref: ${usual}\n`);
  }
  for (const name of STATE_FILES) copyIfThere(join(gitDir, name), join(folder, name));
  copyIndex(gitDir, folder);
  copyIndex(gitDir, join(home, "given"));
}

function copyIfThere(from: string, to: string): void {
  if (existsSync(from)) cpSync(from, to, { recursive: true, dereference: true });
}
