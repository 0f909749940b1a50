import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { SESSION_VARIABLES } from "../../agents/installed.ts";
import { digest } from "../../base/names.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { withoutServiceKeys } from "../../base/secrets/names.ts";
import { withOwnCargoBuild } from "../../ecosystems/cargo.ts";
import { withWorktreePython } from "../../ecosystems/python-environment.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { withLock } from "../../store/lock.ts";
import { machineLocks } from "../limits.ts";
import type { Site } from "../records/run.ts";

export type Environment = Record<string, string>;

type Checkouts = Pick<Site, "repository" | "checkout">;

const OURS =
  /^(ATDD_WORKFLOW_.*|DESKMOOT_(JOB|WORKFLOW|ACTION|ATTEMPT|MODEL|EFFORT|QUEUE|FLEET_AGENTS|PORT|PORT_LAST|DETACHED))$/;

/** Left by `npm run` or `npx` when they start us, and about the user's package, not the job's. */
const LAUNCHER =
  /^(npm_(package_|lifecycle_|command$|config_local_prefix$).*|INIT_CWD|OLDPWD|NODE_TEST_CONTEXT)$/;

/** Where an agent would find or install code. Its other variables are the user's settings. */
const CODE_PATHS = /^(PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|NODE_PATH|GEM_HOME|BUNDLE_GEMFILE|GOPATH)$/;

/** Lists of folders, which lose only some entries. Any other value is kept or dropped whole. */
const LISTS = /(PATH|DIRS|LIB)$/;

const HOME_PATHS = /^(HOME|TMPDIR|XDG_.*)$/;

/** For checks, `setup`, `teardown` and commit hooks: no Desk, no seat, and no path into the user's checkout. */
export function commandEnvironment(env: NodeJS.ProcessEnv, site: Checkouts | undefined): Environment {
  return awayFromCheckout(inherited(env), site, (name) => !HOME_PATHS.test(name));
}

/** The same, for a command that works in one of our worktrees. Nobody is there to answer it. */
export async function worktreeEnvironment(
  env: NodeJS.ProcessEnv,
  site: Site | undefined,
  worktree: string,
): Promise<Environment> {
  const variables = withOwnCargoBuild({ ...commandEnvironment(env, site), CI: "true" });
  return site ? withWorktreePython(variables, env, site, worktree) : variables;
}

export function agentEnvironment(env: NodeJS.ProcessEnv, site: Checkouts | undefined): Environment {
  return awayFromCheckout(inherited(env), site, (name) => CODE_PATHS.test(name));
}

/** For the user's own command in the user's own folder: all but the Desk, the seat and our service keys. */
export function usersEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(withoutServiceKeys(env)).filter(([name]) => !OURS.test(name)));
}

function inherited(env: NodeJS.ProcessEnv): Environment {
  const kept: Environment = {};
  for (const [name, value] of Object.entries(withoutGitLocation(withoutServiceKeys(env)))) {
    const dropped = OURS.test(name) || LAUNCHER.test(name) || SESSION_VARIABLES.includes(name);
    if (value !== undefined && !dropped) kept[name] = value;
  }
  return kept;
}

function awayFromCheckout(
  env: Environment,
  site: Checkouts | undefined,
  applies: (name: string) => boolean,
): Environment {
  // A repository that is the home folder holds every tool that the user has.
  const checkouts = site ? [site.repository, site.checkout].filter((folder) => folder !== env.HOME) : [];
  const leadsInside = (text: string): boolean => checkouts.some((checkout) => leadsInto(checkout, text));

  const kept: Environment = {};
  for (const [name, value] of Object.entries(env)) {
    const parts = LISTS.test(name) ? value.split(delimiter) : [value];
    const harmless = applies(name) ? parts.filter((part) => !leadsInside(part)) : parts;
    if (harmless.length > 0) kept[name] = harmless.join(delimiter);
  }
  return kept;
}

/** A path may lead there through a link, or stand inside an option or a URL: `--require /shop/hook.js`. */
function leadsInto(folder: string, text: string): boolean {
  if (isAbsolute(text) && existsSync(text) && isWithin(folder, realpathSync(text))) return true;

  const literal = folder.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`(^|[\\s=:,;"']|://+)${literal}($|[/:,;"'])`).test(text);
}

// Below the ports that Linux (from 32768) and macOS (from 49152) give to outgoing connections.
const LOWEST_PORT = 20_000;
const RANGES = 1000;
const RANGE_SIZE = 10;

/**
 * The ports of a worktree, which are its own for as long as its folder exists. A claim is a file named for the
 * range's first port, so it outlasts a killed runner, as that runner's servers may.
 */
export async function portVariables(env: NodeJS.ProcessEnv, worktree: string): Promise<Environment> {
  const folder = join(machineLocks(env), "ports");
  const first = await withLock(`${folder}.lock`, () => claimRange(folder, realPath(worktree)));
  return {
    PORT: String(first),
    DESKMOOT_PORT: String(first),
    DESKMOOT_PORT_LAST: String(first + RANGE_SIZE - 1),
  };
}

async function claimRange(folder: string, worktree: string): Promise<number> {
  const claims = livingClaims(folder);
  const own = [...claims].find(([, holder]) => holder === worktree)?.[0];
  if (own !== undefined) {
    utimesSync(join(folder, String(own)), new Date(), new Date());
    return own;
  }

  for (const first of candidates(folder, worktree, claims)) {
    if (!(await isRangeFree(first))) continue;
    writeFileSync(join(folder, String(first)), worktree);
    return first;
  }
  throw new Refusal("no-ports", `No ${RANGE_SIZE} ports in a row are free from ${LOWEST_PORT} up.`, {
    hint: "Stop the servers that earlier jobs left running, then: deskmoot resume",
  });
}

function livingClaims(folder: string): Map<number, string> {
  mkdirSync(folder, { recursive: true });
  const claims = new Map<number, string>();

  for (const name of readdirSync(folder).filter((each) => /^\d+$/.test(each))) {
    const holder = readFileSync(join(folder, name), "utf8");
    if (existsSync(holder)) claims.set(Number(name), holder);
    else rmSync(join(folder, name));
  }
  return claims;
}

/** Unclaimed ranges, then those unused for longest. The start varies, since other users keep other claims. */
function* candidates(folder: string, worktree: string, claims: Map<number, string>): Iterable<number> {
  const start = Number.parseInt(digest(worktree, 8), 16);
  for (let step = 0; step < RANGES; step++) {
    const first = LOWEST_PORT + ((start + step) % RANGES) * RANGE_SIZE;
    if (!claims.has(first)) yield first;
  }

  const uses = [...claims.keys()].map((first) => ({
    first,
    at: statSync(join(folder, String(first))).mtimeMs,
  }));
  for (const { first } of uses.sort((a, b) => a.at - b.at)) yield first;
}

async function isRangeFree(first: number): Promise<boolean> {
  const ports = Array.from({ length: RANGE_SIZE }, (_, index) => first + index);
  const probes = ports.flatMap((port) => [isFree(port, "127.0.0.1"), isFree(port, "::1")]);
  return (await Promise.all(probes)).every(Boolean);
}

/** Any other error means that there is no such address here, or that we may not listen at all. */
function isFree(port: number, host: string): Promise<boolean> {
  return new Promise((resolve) => {
    const server = process.getBuiltinModule("node:net").createServer((socket) => socket.destroy());
    server.once("error", (error) => resolve(systemCode(error) !== "EADDRINUSE"));
    server.listen({ port, host, exclusive: true }, () => server.close(() => resolve(true)));
  });
}
