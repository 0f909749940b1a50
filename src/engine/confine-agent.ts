import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import type { Adapter, Launch, LaunchRequest, StateFolder } from "../agents/adapter.ts";
import { agentHomes, needsOf } from "../agents/adapters.ts";
import { foldersUpFrom, isWithin, realPath } from "../base/paths.ts";
import { hiddenCredentials } from "../process/sandbox/credentials.ts";
import { readGrants } from "../process/sandbox/grants.ts";
import { findPlaces, grantedPlaces } from "../process/sandbox/places.ts";
import { layOut, type PathRule, ruleAt, rulesFor, type SandboxRequest } from "../process/sandbox/rules.ts";
import type { ConfinedProgram } from "./confine.ts";

/** An agent's launch, with what it needs in the sandbox. `variables` are those that its entry names. */
export function agentProgram(
  sandboxRequest: SandboxRequest,
  { adapter, variables }: { adapter: Adapter; variables: string[] },
  request: LaunchRequest,
  launch: Launch,
): ConfinedProgram {
  const needs = needsOf(adapter, request);
  const isProviders = matcher(needs.variables);
  const mustNotWrite =
    adapter.readsBySandbox || sandboxRequest.side === "writer" || sandboxRequest.usersFolder;

  const rules = [
    ...rulesFor("read", request.mode === "read" && mustNotWrite ? [request.cwd] : []),
    ...rulesFor("read", [...unlessGranted(sandboxRequest, ownFiles(request)), ...(needs.reads ?? [])]),
    ...needs.folders.flatMap(stateRules),
  ];
  return {
    argv: launch.argv,
    env: { ...request.env, ...launch.env },
    needs: [{ rules, env: needs.env }],
    keeps: [...variables, ...Object.keys(launch.env), ...Object.keys(request.env).filter(isProviders)],
  };
}

/** An argument may name a file that the settings let the agent write, such as its log. */
function unlessGranted(sandboxRequest: SandboxRequest, paths: string[]): string[] {
  const grants = readGrants(sandboxRequest);
  if (!grants?.write.length) return paths;

  const places = findPlaces(sandboxRequest);
  const rules = layOut([
    ...hiddenCredentials(sandboxRequest, grants.env, agentHomes(sandboxRequest.env)),
    ...grantedPlaces(sandboxRequest, grants, places),
    ...rulesFor("hidden", places.hidden),
  ]);
  return paths.filter((path) => ruleAt(rules, realPath(path))?.access !== "write");
}

/** The program, the files that its arguments name, and the packages that each was installed with. */
function ownFiles({ executable, args, cwd }: LaunchRequest): string[] {
  const named = [executable, ...args.map((arg) => arg.replace(/^-[\w-]+=/, ""))];
  const files = named.filter((path) => isAbsolute(path) && existsSync(path) && statSync(path).isFile());
  // What lies in the worktree may be a link that the job made.
  return files
    .filter((file) => !isWithin(cwd, file))
    .flatMap((file) => [file, realPath(file)])
    .map((file) => foldersUpFrom(file).findLast((folder) => basename(folder) === "node_modules") ?? file)
    .filter((path) => !isWithin(cwd, path));
}

/**
 * On Linux the job gets an empty folder in which what exists is mounted read-only, so that a setting that does not
 * exist yet cannot be made to last. Seatbelt has no mounts, and there the folder itself is read-only.
 */
function stateRules(folder: StateFolder): PathRule[] {
  const path = resolve(folder.path);
  const inside = (names: string[] = []): string[] => names.map((name) => resolve(path, name));
  const [sessions, settings] = [inside(folder.sessions), inside(folder.settings)];
  for (const each of [path, ...sessions, ...settings]) {
    if (!existsSync(each)) mkdirSync(each, { recursive: true, mode: 0o700 });
  }

  const lasting = [
    ...rulesFor("write", [...sessions, ...inside(folder.logins)]),
    ...rulesFor("read", settings),
  ];
  if (sessions.includes(path)) return lasting;

  const isTemporary = matcher(folder.temporary ?? []);
  if (process.platform === "darwin") {
    const locks = inside(folder.temporary?.filter((name) => name.includes(".lock") && !name.includes("*")));
    return [{ path, access: "read" }, ...rulesFor("write", locks), ...lasting];
  }

  const shown = readdirSync(path, { withFileTypes: true })
    .filter((entry) => !entry.isSocket() && !isTemporary(entry.name))
    .map((entry) => entry.name);
  return [{ path, access: "private" }, ...rulesFor("read", inside(shown)), ...lasting];
}

/** Whether a name is one of these, in which `*` stands for any text. */
function matcher(patterns: string[]): (name: string) => boolean {
  const sources = patterns.map((pattern) => pattern.replaceAll(".", "\\.").replaceAll("*", ".*"));
  const any = new RegExp(`^(?:${sources.join("|")})$`);
  return (name) => any.test(name);
}
