import { statSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { isSecretName } from "../../base/secrets/names.ts";
import { tryRead } from "../../store/files.ts";
import type { Confinee } from "./access.ts";

/** A switch or a count is no secret, whatever its name. */
const PLAIN_VALUE = /^(|true|false|yes|no|on|off|\d{1,3})$/i;

const URL_PASSWORD = /(:\/\/)[^\s/:@]*:[^\s/]+@/g;

/** Each leads to a program outside the sandbox that acts for the user. */
const WAYS_OUT =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|(SSH|GIT|SUDO)_ASKPASS|GPG_AGENT_INFO|(DOCKER|CONTAINER)_HOST|DOCKER_CONTEXT|TMUX|TMUX_PANE|STY|DBUS_\w+_ADDRESS|(WAYLAND_)?DISPLAY|HERDR_SOCKET_PATH)$/;

const REGISTRY =
  /^(NPM_|NODE_AUTH_TOKEN$|YARN_|PNPM_|BUN_(CONFIG|AUTH)_|COREPACK_NPM_|PIP_|UV_(\w*INDEX|FIND_LINKS)|POETRY_HTTP_BASIC_|CARGO_REGISTRIES_|BUNDLE_|COMPOSER_AUTH$|GOPROXY$|MAVEN_(?!GPG)|ORG_GRADLE_PROJECT_(?!signing)|ARTIFACTORY_|NEXUS_|CODEARTIFACT_)/i;

/** Without its proxy, a job has no network at all. */
const PROXY = /^(npm_config_)?((https?|all)_)?proxy$/i;

/** Git fails if one of these is missing, so they stay or go together. */
const GIT_SETTING = /^GIT_CONFIG_(COUNT|PARAMETERS|(KEY|VALUE)_\d+)$/;

export function withoutUrlPasswords(text: string): string {
  return text.replace(URL_PASSWORD, "$1");
}

/** The socket that a value such as `unix:///run/docker.sock` or `/tmp/tmux-0/default,71,0` names. */
export function socketIn(value: string): string | undefined {
  const path = /^(?:unix:(?:path=|\/\/)?)?(\/[^,\0]*)/.exec(value)?.[1];
  return path && unlessSystemError(() => statSync(path).isSocket()) ? path : undefined;
}

function looksSecret(name: string, value: string): boolean {
  if (PROXY.test(name)) return false;
  return (isSecretName(name) && !PLAIN_VALUE.test(value)) || withoutUrlPasswords(value) !== value;
}

/** The environment without secrets and ways out, but for those in `keeps`. */
export function withoutSecrets(
  confinee: Pick<Confinee, "purpose" | "env" | "site">,
  env: Record<string, string>,
  keeps: string[],
): Record<string, string> {
  const variables = Object.entries(env);
  const gitHasLogin = variables.some(
    ([name, value]) => GIT_SETTING.test(name) && /extraheader|:\/\/[^\s/]+@/i.test(value),
  );

  function shown(name: string, value: string): string | undefined {
    if (keeps.includes(name)) return value;
    if (GIT_SETTING.test(name)) return gitHasLogin ? undefined : value;
    if (WAYS_OUT.test(name) || socketIn(value)) return undefined;
    if (!looksSecret(name, value)) return value;
    if (confinee.purpose === "setup" && (REGISTRY.test(name) || isInNpmSettings(confinee, name)))
      return value;

    // Without its index, an install would take packages of the same names from the public one.
    if (REGISTRY.test(name) && !isSecretName(name)) return withoutUrlPasswords(value);
    // Yarn runs nothing while a variable in its settings is unset.
    return isInNpmSettings(confinee, name) ? "" : undefined;
  }

  const entries = variables.map(([name, value]) => [name, shown(name, value)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Only the user's own files count, since a job could name any variable in its worktree's. */
function isInNpmSettings({ env, site }: Pick<Confinee, "env" | "site">, name: string): boolean {
  const folders = [env.HOME, site?.checkout, site?.folder && join(site.checkout, site.folder)];
  const files = folders.flatMap((folder) =>
    folder ? [join(folder, ".npmrc"), join(folder, ".yarnrc.yml")] : [],
  );
  return files.some((file) => tryRead(file)?.includes(`\${${name}}`));
}
