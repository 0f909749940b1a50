import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { foldersUpFrom, isWithin, realPath } from "../../base/paths.ts";
import { Refusal, systemCode, unlessSystemError } from "../../base/refusal.ts";
import { dashboardsFolder, dataFolder } from "../../desk/locate.ts";
import { listProjects } from "../../desk/projects/project.ts";
import type { Grants } from "../../desk/sandbox-settings.ts";
import { gitDirAt, readGitFile } from "../../git/layout.ts";
import { namesIn, tryRead, tryStat } from "../../store/files.ts";
import { seatbeltTemporaryFolder } from "./command.ts";
import { homeOf, socketIn } from "./credentials.ts";
import { type PathRule, rulesFor, type SandboxAccess, type SandboxRequest } from "./rules.ts";

/** Where the Desk, the user's code and jobs' worktrees lie. All paths are real. */
export interface Places {
  desks: string[];
  /** Deskmoot's own files, and the worktrees of jobs. */
  hidden: string[];
  checkouts: string[];
  /** The checkouts of other projects. */
  neighbours: string[];
  /** Nothing in these can be granted. */
  closed: string[];
}

export function findPlaces({ desk, env, site }: SandboxRequest): Places {
  const home = realPath(homeOf(env));
  // A folder around the home holds every tool that the user has.
  const real = (paths: (string | undefined)[]): string[] =>
    paths.flatMap((path) => (path ? realPath(resolve(path)) : [])).filter((path) => !isWithin(path, home));

  const projects = listProjects(desk).rows;
  // Only what exists can be hidden, and a dashboard may put its tokens there while the job runs.
  unlessSystemError(() => mkdirSync(dataFolder(env), { recursive: true }));
  // That dashboard may have been started from a shell without this one's XDG_DATA_HOME.
  const own = real([dataFolder(env), dashboardsFolder({ HOME: env.HOME }), desk.local()]);
  const roots = [site?.worktrees, ...projects.map((project) => project.worktree_root)];
  const gitFolder = site && commonFolder(site.repository);
  const main = real([site?.repository, site?.checkout, gitFolder]);

  const linked = real(gitFolder ? linkedWorktrees(gitFolder) : []).filter((path) => !main.includes(path));
  const isOurs = (path: string): boolean =>
    [...own, ...roots].some((root) => root && isWithin(realPath(root), path));
  const checkouts = [...main, ...linked.filter((path) => !isOurs(path))];

  // A fleet worker runs each job in a scratch Desk, and names its owner's in the variable.
  const desks = real([desk.root, env.ATDD_WORKFLOW_ROOT]);
  const hidden = [...own, ...real(roots), ...linked.filter(isOurs)];
  const holdsOnlyOurs = (folder: string): boolean => !main.some((path) => isWithin(folder, path));
  return {
    desks,
    hidden,
    checkouts,
    neighbours: real(projects.map((project) => project.repository)),
    closed: [...desks, ...checkouts, ...hidden.filter(holdsOnlyOurs)],
  };
}

/** The real Git folders that the job can see, whose config may hold a login. */
export function readableGitFolders(
  confinee: SandboxRequest,
  { desks, neighbours, checkouts }: Places,
): string[] {
  const { purpose, site, usersFolder, worktree } = confinee;
  const others = purpose === "agent" ? neighbours.filter((path) => !checkouts.includes(path)) : [];
  const around = usersFolder ? foldersUpFrom(realPath(worktree)) : [];
  const repositories = [...desks, ...others, ...around].filter((path) => existsSync(join(path, ".git")));
  const folders = repositories.map(commonFolder).flatMap(withInnerFolders);

  // The Git folder of the job's own repository is hidden whole, but a submodule may have its own in the checkout.
  const hidden = site && realPath(commonFolder(site.repository));
  const embedded = [...repositories, ...(purpose === "agent" ? checkouts : [])]
    .flatMap(checkedOutSubmodules)
    .filter((folder) => !hidden || !isWithin(hidden, realPath(folder)));
  return [...new Set([...folders, ...embedded.flatMap(withInnerFolders)])];
}

/** A Git folder, with those of its linked worktrees and of all their submodules. */
function withInnerFolders(gitFolder: string): string[] {
  const inside = (folder: string): string[] =>
    tryStat(folder, lstatSync)?.isDirectory() ? namesIn(folder).map((name) => join(folder, name)) : [];
  // A submodule's name may have slashes.
  const search = (folder: string): string[] =>
    tryStat(join(folder, "HEAD"))?.isFile() ? withInnerFolders(folder) : inside(folder).flatMap(search);
  return [
    gitFolder,
    ...["modules", "worktrees"].flatMap((name) => inside(join(gitFolder, name))).flatMap(search),
  ];
}

/** The Git folders of the submodules in a checkout, at any depth. */
function checkedOutSubmodules(checkout: string): string[] {
  const declared = (tryRead(join(checkout, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gim);
  return [...declared].flatMap(([, path = ""]) => {
    const folder = realPath(resolve(checkout, path));
    const isInside = folder !== realPath(checkout) && isWithin(realPath(checkout), folder);
    const gitDir = isInside ? gitDirAt(folder) : undefined;
    return gitDir ? [gitDir, ...checkedOutSubmodules(folder)] : [];
  });
}

const ENV_FILE = /^(?!.*(example|sample|template|dist)(\.env)?$)(\.env(rc|\..+)?|.+\.env)$/;
const HOLDS_NO_SETTINGS = /^(\.git|node_modules|\.venv|__pycache__)$/;

/** Those nearest to the top. A search of a whole large checkout would slow every job. */
const MOST_SEARCHED_FOLDERS = 2000;

/** An agent sees the user's checkouts, but gets their secrets only through `copy`. */
export function hiddenEnvFiles(
  confinee: SandboxRequest,
  { checkouts, neighbours, hidden }: Places,
): PathRule[] {
  const { purpose, site, usersFolder, worktree } = confinee;
  if (purpose !== "agent") return [];

  const project = site?.folder ? [join(site.checkout, site.folder)] : [];
  const tops = [...new Set([...checkouts, ...neighbours, ...project])];
  const passedOver = new Set([...tops, ...hidden, realPath(worktree)]);
  function search(top: string): string[] {
    const found: string[] = [];
    const folders = [top];
    for (const folder of folders) {
      for (const entry of unlessSystemError(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
        const path = `${folder}/${entry.name}`;
        if (!entry.isDirectory()) {
          if (ENV_FILE.test(entry.name) && tryStat(path)?.isFile()) found.push(realPath(path));
        } else if (folders.length < MOST_SEARCHED_FOLDERS) {
          if (!HOLDS_NO_SETTINGS.test(entry.name) && !passedOver.has(path)) folders.push(path);
        }
      }
    }
    return found;
  }

  const files = tops
    // There the user has asked it to work on the files as they are.
    .filter((folder) => !usersFolder || !isWithin(realPath(folder), realPath(worktree)))
    .flatMap(search);
  return rulesFor("hidden", files);
}

// Read from Git's files, since starting Git would slow every job.
function commonFolder(repository: string): string {
  const gitDir = gitDirAt(repository) ?? repository;
  return resolve(gitDir, readGitFile(gitDir, "commondir") ?? ".");
}

function linkedWorktrees(gitFolder: string): string[] {
  return namesIn(join(gitFolder, "worktrees")).flatMap((name) => {
    const entry = join(gitFolder, "worktrees", name);
    const pointer = readGitFile(entry, "gitdir");
    return pointer ? dirname(resolve(entry, pointer)) : [];
  });
}

export function grantedPlaces(
  { env }: SandboxRequest,
  { read, write }: Grants,
  { closed }: Places,
): PathRule[] {
  const open = (paths: string[]): string[] =>
    paths
      .map((path) => resolve(path.replace(/^~/, () => homeOf(env))))
      .filter((path) => !closed.some((folder) => isWithin(folder, realPath(path))));

  const writable = open(write);
  for (const path of writable.filter((each) => !existsSync(each))) makeGranted(path);
  return [...rulesFor("read", open(read)), ...rulesFor("write", writable)];
}

/** A job could not make it, as the folder around it is read-only. */
function makeGranted(path: string): void {
  // A socket is absent while its server is down, and a folder in its place would keep that from starting.
  if (/\.sock(et)?$/.test(path)) return;
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    const message = `The sandbox's settings let jobs write ${path}, which is missing and cannot be made (${systemCode(error)}).`;
    throw new Refusal("bad-grant", message, {
      hint: "Make it, or take it out of `sandbox.write` in desk.yaml or project.yaml.",
    });
  }
}

/** Agents may look at the user's code. What passes for a fresh clone may not. */
export function checkoutRules({ purpose }: SandboxRequest, checkouts: string[]): PathRule[] {
  return rulesFor(purpose === "agent" ? "read" : "hidden", checkouts);
}

/** What no grant opens, and within that the job's own. */
export function deskmootPlaces(confinee: SandboxRequest, { desks, hidden, checkouts }: Places): PathRule[] {
  const { worktree, folder, usersFolder } = confinee;
  const isInDesk = desks.some((desk) => isWithin(desk, realPath(worktree)));
  const own = usersFolder === "read" || (usersFolder && isInDesk) ? "read" : "write";
  return [
    ...rulesFor("hidden", hidden),
    ...rulesFor("read", desks),
    ...rulesFor("hidden", confinee.unseenRecords ?? []),
    ...checkoutRules(confinee, checkouts),
    ...rulesFor("read", [folder]),
    ...rulesFor(own, [worktree]),
    ...rulesFor("read", usersFolder ? [join(worktree, ".git")] : []),
  ];
}

type Variables = Record<string, string>;

/** What names are resolved with, and where NixOS keeps its programs. */
const NEEDED_IN_RUN = [
  "/etc/resolv.conf",
  "/run/systemd/resolve",
  "/run/nscd",
  "/run/current-system",
  "/run/opengl-driver",
];

/** A word of a command that is an absolute path, unless output is sent there. */
const NAMED_PATH = /(?<!>\s*["']?)(?<=^|[\s"'])\/[^\s"';|&)]+/g;

/** Temporary folders are private, but a home, a program or a file that the job is pointed at may lie in one. */
export function temporaryPlaces(confinee: SandboxRequest, argv: string[], env: Variables): SandboxAccess {
  const home = homeOf(confinee.env);
  const chosen = [env.TMPDIR, env.XDG_RUNTIME_DIR].flatMap((path) =>
    path && isAbsolute(path) && resolve(path) !== home ? resolve(path) : [],
  );
  const folders = ["/tmp", "/var/tmp", ...chosen];

  const isFile = (path: string): boolean => unlessSystemError(() => statSync(path).isFile()) ?? false;
  const files = [...argv, ...argv.flatMap((word) => word.match(NAMED_PATH) ?? [])]
    .filter(isAbsolute)
    .filter(isFile);
  const values = Object.values(env).flatMap((value) => value.split(/[:=]/));
  // Deskmoot's own Node.js may need the libraries beside it.
  const named = [home, process.execPath, ...files, ...values.filter(isAbsolute)];
  const paths = named.flatMap((path) => [resolve(path), realPath(resolve(path))]);

  const shown = folders.flatMap((folder) =>
    paths
      .filter((path) => path !== folder && isWithin(folder, path))
      .map((path) => join(folder, relative(folder, path).split(sep)[0] ?? "")),
  );
  const rules = [...rulesFor("read", [...new Set(shown)]), ...rulesFor("private", folders)];
  if (process.platform !== "darwin") {
    const isUsable = env.TMPDIR === undefined || chosen.includes(resolve(env.TMPDIR));
    return { rules, env: isUsable ? {} : { TMPDIR: "/tmp" } };
  }

  const own = seatbeltTemporaryFolder(confinee.folder);
  rmSync(own, { recursive: true, force: true });
  mkdirSync(own, { mode: 0o700 });
  return { rules: [...rules, ...rulesFor("write", [own])], env: { TMPDIR: own } };
}

/** A socket takes connections on a read-only mount too, so those that act for the user are covered. */
export function socketPlaces({ env: users }: SandboxRequest, kept: Variables): PathRule[] {
  const socketsOf = (env: NodeJS.ProcessEnv): string[] =>
    Object.values(env).flatMap((value) => socketIn(value ?? "") ?? []);
  const tmux = ["/tmp", users.TMUX_TMPDIR ?? "/tmp"].map((folder) =>
    join(folder, `tmux-${process.getuid?.()}`),
  );

  // A version manager may put its programs there.
  const programs = (kept.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/run/"));
  return [
    ...rulesFor("hidden", [...(process.platform === "linux" ? ["/run", "/var/run"] : []), ...tmux]),
    ...rulesFor("hidden", socketsOf(users)),
    ...rulesFor("read", [...NEEDED_IN_RUN, ...programs, ...socketsOf(kept)]),
  ];
}
