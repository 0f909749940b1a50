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
import { dirname, join } from "node:path";
import { askGit } from "../../git/git.ts";
import { readSymbolicRef } from "../../git/ref-files.ts";
import { namesIn, removeTree, tryStat } from "../../store/files.ts";
import type { Confinee } from "./access.ts";
import {
  formatConfig,
  formatSetting,
  inheritedConfig,
  readAllSettings,
  type GitSetting,
} from "./private-git-config.ts";
import {
  copyIndex,
  type GitBaseline,
  type PrivateGit,
  parseRefs,
  plainFilesIn,
  type Refs,
  readBaseline,
  readPlain,
  readPrivateRefs,
  STATE_FILES,
  writeBaseline,
} from "./private-git-files.ts";

// Whatever is written in a private folder is first removed from its top, so no link that a job left is followed.

const UNSHARED_REFS = /^refs\/(stash$|bisect\/|worktree\/|rewritten\/)/;
const UNFINISHED = /^(rebase-(merge|apply)|sequencer|commondir|.*_HEAD|AUTO_MERGE|SQUASH_MSG|.*\.lock)$/;
const DEFAULT_BRANCH = "refs/remotes/origin/HEAD";

/** Makes the private folder, or has it follow the real one. Gives the settings that hold in the worktree. */
export async function preparePrivateGit(repo: PrivateGit, { env, purpose, side }: Confinee): Promise<GitSetting[]> {
  const [settings, listing] = await Promise.all([
    readAllSettings(repo.worktree, env),
    askGit(repo.worktree, ["show-ref", "--head"], { env }),
  ]);
  const { HEAD: head = "", ...all } = parseRefs(listing ?? "");
  const refs = Object.fromEntries(Object.entries(all).filter(([name]) => !UNSHARED_REFS.test(name)));
  const branch = await readSymbolicRef(repo.gitDir);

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

async function writeConfigAndHooks({ common, home, folder }: PrivateGit, settings: GitSetting[]): Promise<void> {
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

async function writeState(repo: PrivateGit, { branch, head, refs }: GitBaseline, earlier: Refs): Promise<void> {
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
