import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { SESSION_VARIABLES } from "../agents/installed.ts";
import { isWithin } from "../base/paths.ts";
import { withoutServiceKeys } from "../base/secrets/names.ts";
import { withOwnCargoBuild } from "../ecosystems/cargo.ts";
import { withWorktreePython } from "../ecosystems/python-environment.ts";
import { withoutGitLocation } from "../git/git.ts";
import type { Site } from "./records/run.ts";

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
