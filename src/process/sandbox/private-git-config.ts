import type { ListedSetting } from "../../git/call-settings.ts";
import { listSettings } from "../../git/git.ts";

/** A setting that a file gives. */
export type GitSetting = ListedSetting & { file: string };

const CREDENTIAL =
  /^(credential|sendemail|imap)\.|\.(extraheader|cookiefile|sslkey|sslcert|askpass|sshcommand)$|(token|password|secret|api-?key|pass)$/;

/** In a web address the user's name alone may be a token. Over SSH it is needed. */
const LOGIN = /(?<=https?:\/\/)[^/\s]+@|(?<=:\/\/[^/:@\s]*):[^/\s]*(?=@)/gi;

/** These describe the real folder, and would be wrong for another. */
const LAYOUT =
  /^(core\.(repositoryformatversion|bare|worktree|sparsecheckout.*)|extensions\..*|index\.sparse|lfs\.storage|remote\..*\.pushurl)$/;

const INCLUDE = /^include(if)?\./;

/** A job has no key to sign with, and must leave no daemon or repacking behind. */
const FIXED = {
  "credential.helper": "",
  "commit.gpgsign": "false",
  "tag.gpgsign": "false",
  "core.fsmonitor": "false",
  "core.splitindex": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

/** Git quotes this when it refuses the push. */
const NO_PUSH = "/a job in Deskmoot's sandbox cannot push";

export async function readAllSettings(worktree: string, env: NodeJS.ProcessEnv): Promise<GitSetting[]> {
  return (await listSettings(worktree, env)).flatMap(({ file, ...setting }) =>
    file ? { ...setting, file } : [],
  );
}

export function isRepositorys({ scope }: GitSetting): boolean {
  return scope === "local" || scope === "worktree";
}

export function holdsCredential({ name, value = "" }: GitSetting): boolean {
  return CREDENTIAL.test(name) || `${name} ${value}`.search(LOGIN) >= 0;
}

/** The text of a config file with these settings, less their credentials. */
export function withoutCredentials(settings: GitSetting[]): string {
  return settings
    .filter(({ name }) => !CREDENTIAL.test(name))
    .map(({ name, value }) => formatSetting(name.replace(LOGIN, ""), value?.replace(LOGIN, "")))
    .join("");
}

/** The same as one file, for settings that were read with all that they include. */
export function flattened(settings: GitSetting[]): string {
  return withoutCredentials(settings.filter(({ name }) => !INCLUDE.test(name)));
}

/** What a private folder takes over from the repository's config. */
export function inheritedConfig(settings: GitSetting[]): string {
  const own = settings.filter((setting) => isRepositorys(setting) && !LAYOUT.test(setting.name));
  const remotes = own.flatMap(({ name }) => /^(remote\..+)\.url$/.exec(name)?.[1] ?? []);
  return [
    flattened(own),
    ...Object.entries(FIXED).map(([name, value]) => formatSetting(name, value)),
    ...remotes.map((remote) => formatSetting(`${remote}.pushurl`, NO_PUSH)),
  ].join("");
}

/** Git reads a repository's format from its config file alone, and from none that this includes. */
export function formatConfig(settings: GitSetting[]): string {
  const extensions = settings.filter(({ name }) => /^extensions\.(objectformat|partialclone)$/.test(name));
  return (
    formatSetting("core.repositoryformatversion", extensions.length > 0 ? "1" : "0") + flattened(extensions)
  );
}

export function formatSetting(name: string, value: string | undefined): string {
  const [, section, subsection, key] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(name) ?? [];
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const header = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
  return `[${header}]\n\t${key}${value === undefined ? "" : ` = ${quoted(value)}`}\n`;
}
