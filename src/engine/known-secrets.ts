import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessRefused, unlessSystemError } from "../base/refusal.ts";
import { rememberSecrets, rememberVariables } from "../base/secrets/mask.ts";
import { type Secret, secretsOfFile, secretsOfVariables } from "../base/secrets/values.ts";
import { protectedAmong } from "../desk/gate/changed-paths.ts";
import { withoutGitLocation } from "../git/git.ts";
import { tryStat } from "../store/files.ts";
import type { Store } from "../store/store.ts";
import { runIdOf } from "./records/job.ts";
import { findRun, listRuns, type Run, type Site } from "./records/run.ts";

type Source = Pick<Site, "checkout" | "repository" | "copy">;

/** A larger file is data, not settings. */
const LARGEST_FILE_BYTES = 16 * 1024 * 1024;
const INSTALLED = ["node_modules", "vendor", "site-packages", "__pycache__"];
const CODE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|php|map|css|html|md|lock)$/;
const SETTINGS_IN_CODE = /(settings|config|secret|credential|env|local)[^/]*$/i;

/** The values that a run must keep to itself: those of its copied files, and of secret variables. */
export function knownSecrets(site: Source | undefined, env: NodeJS.ProcessEnv): Secret[] {
  return [...(site ? copiedSecrets(site) : []), ...secretsOfVariables(env)];
}

const rememberedAt = new Map<string, number>();
const FRESH_MS = 5000;

/** Has this process mask the run's secrets. They are stored nowhere, so each process reads them for itself. */
export function rememberRunSecrets(run: Pick<Run, "site"> | undefined, env: NodeJS.ProcessEnv): void {
  rememberVariables(env);
  if (!run?.site) return;

  const key = [run.site.checkout, ...run.site.copy].join("\0");
  if (performance.now() - (rememberedAt.get(key) ?? -Infinity) < FRESH_MS) return;
  rememberSecrets(copiedSecrets(run.site));
  rememberedAt.set(key, performance.now());
}

export function rememberJobSecrets(desk: Store, job: string, env: NodeJS.ProcessEnv): void {
  rememberRunSecrets(
    unlessRefused(() => findRun(desk, runIdOf(job))),
    env,
  );
}

/** For showing a task's change, which any of its runs may have put a secret in. */
export function rememberTaskSecrets(
  desk: Store,
  { project, id }: { project: string; id: string },
  env: NodeJS.ProcessEnv,
): void {
  const runs = listRuns(desk).rows.filter((run) => run.project === project && run.task === id);
  for (const run of runs) rememberRunSecrets(findRun(desk, run.id), env);
}

function copiedSecrets({ checkout, repository, copy }: Source): Secret[] {
  if (copy.length === 0) return [];

  const source = existsSync(checkout) ? checkout : repository;
  const files = protectedAmong(untrackedFiles(source), copy).filter(
    (file) => !CODE.test(file) || SETTINGS_IN_CODE.test(file),
  );
  const secrets = files.flatMap((file) => secretsAt(source, file));
  // A password that is the project's own name stands in every path.
  return secrets.filter(({ value }) => !source.includes(value));
}

function untrackedFiles(source: string): string[] {
  const args = ["ls-files", "-z", "--others", ...INSTALLED.map((folder) => `--exclude=${folder}/`)];
  const env = withoutGitLocation(process.env);
  try {
    return execFileSync("git", args, { cwd: source, env, maxBuffer: Infinity, stdio: "pipe" })
      .toString()
      .split("\0")
      .filter(Boolean);
  } catch {
    // The logs of a run outlast its repository.
    return [];
  }
}

const searched = new Map<string, { version: string; secrets: Secret[] }>();

/** A file is searched again only once it has changed. */
function secretsAt(source: string, file: string): Secret[] {
  const path = join(source, file);
  const stats = tryStat(path);
  if (!stats?.isFile() || stats.size > LARGEST_FILE_BYTES) return [];

  const version = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  const earlier = searched.get(path);
  if (earlier?.version === version) return earlier.secrets;

  const secrets = secretsOfFile(file, textOf(path));
  searched.set(path, { version, secrets });
  return secrets;
}

function textOf(path: string): string {
  const bytes = unlessSystemError(() => readFileSync(path)) ?? Buffer.alloc(0);
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return bytes.toString("utf16le");
  return bytes.includes(0) ? "" : bytes.toString();
}
