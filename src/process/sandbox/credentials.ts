import { statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { isSecretName } from "../../base/secrets/names.ts";
import { tryRead } from "../../store/files.ts";
import {
  withoutGitLogins,
  withoutGradleLogins,
  withoutLines,
  withoutMavenLogins,
  withoutUrlPasswords,
} from "./logins.ts";
import { type PathRule, rulesFor, type SandboxAccess, type SandboxRequest } from "./rules.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .netrc .git-credentials .git-credential-cache .gcm .Xauthority .pgpass .my.cnf
  .aws .azure .boto .s3cfg .gsutil .kube .oci .docker .fly .wrangler .vault-token .terraformrc
  .terraform.d/credentials.tfrc.json .pulumi/credentials.json .databrickscfg .huggingface/token
  .password-store .1password .pki .pypirc .gem/credentials .colima .lima .orbstack/run .rd/docker.sock
  .mozilla .thunderbird snap/firefox snap/chromium .var/app
  .bash_history .zsh_history
  Library/Keychains Library/Cookies Library/Safari Library/Containers/com.apple.Safari`);

const IN_CONFIG = words(`
  gh hub glab-cli github-copilot git/credentials gcloud doctl hcloud rclone netlify .wrangler op sops
  containers/auth.json herdr google-chrome google-chrome-beta google-chrome-unstable chromium BraveSoftware
  microsoft-edge vivaldi opera mozilla`);

const IN_DATA = words("keyrings kwalletd python_keyring gem/credentials com.vercel.cli fish/fish_history");
const IN_CACHE = words("git/credential huggingface/token huggingface/stored_tokens");
const IN_APPLICATION_SUPPORT = [
  "Google/Chrome",
  "Microsoft Edge",
  ...words("Chromium BraveSoftware Firefox Arc Vivaldi"),
];

/** Each names a file or a folder of credentials, or a list of them. */
const RELOCATIONS = words(`
  GNUPGHOME NETRC GH_CONFIG_DIR GLAB_CONFIG_DIR XAUTHORITY PGPASSFILE PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE
  AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG
  GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG DOCKER_CERT_PATH REGISTRY_AUTH_FILE RCLONE_CONFIG
  TF_CLI_CONFIG_FILE HF_TOKEN_PATH`);

export function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

/** The paths under the usual folder, and under the one that a variable puts in its place. */
function under(env: NodeJS.ProcessEnv, usual: string, variable: string, names: string[]): string[] {
  const folders = [join(homeOf(env), usual), env[variable] ?? ""].filter(isAbsolute);
  return folders.flatMap((folder) => names.map((name) => join(folder, name)));
}

/** A variable that the settings grant brings the place that it names. */
export function hiddenCredentials(
  { env }: SandboxRequest,
  grantedVariables: string[],
  agentHomes: string[],
): PathRule[] {
  const home = homeOf(env);
  const named = (names: string[]): string[] =>
    names.flatMap((name) => env[name]?.split(delimiter) ?? []).filter(isAbsolute);

  const places = [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_APPLICATION_SUPPORT.map((name) => join(home, "Library/Application Support", name)),
    ...under(env, ".config", "XDG_CONFIG_HOME", IN_CONFIG),
    ...under(env, ".local/share", "XDG_DATA_HOME", IN_DATA),
    ...under(env, ".cache", "XDG_CACHE_HOME", IN_CACHE),
    ...named(RELOCATIONS),
    ...agentHomes,
  ];
  // People switch a file off by naming /dev/null.
  const hidden = places.filter((path) => !isWithin(path, home) && !isWithin("/dev", path));
  const granted = named(RELOCATIONS.filter((name) => grantedVariables.includes(name)));
  return [
    ...rulesFor("hidden", hidden),
    ...rulesFor(
      "read",
      granted.filter((path) => hidden.includes(path)),
    ),
  ];
}

/** A tool's settings that may hold a login. The tool fails or goes astray if it cannot read them. */
interface SettingsFile {
  paths: string[];
  withoutLogins(text: string): string;
  /** Points the tool at the copy where that cannot take the file's place. */
  variable?: string;
}

function registryFiles(env: NodeJS.ProcessEnv): SettingsFile[] {
  const home = homeOf(env);
  return [
    {
      paths: [env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc")],
      withoutLogins: withoutLines(/^.*(_authToken|_auth|_password)"?\s*=.*$/gim),
      variable: "npm_config_userconfig",
    },
    { paths: [join(home, ".yarnrc.yml")], withoutLogins: withoutLines(/^\s*npmAuth(Token|Ident):.*$/gm) },
    {
      paths: [
        ...under(env, ".cargo", "CARGO_HOME", ["credentials", "credentials.toml"]),
        ...under(env, ".config", "XDG_CONFIG_HOME", ["pypoetry/auth.toml"]),
        ...under(env, ".local/share", "XDG_DATA_HOME", ["uv/credentials/credentials.toml"]),
      ],
      withoutLogins: () => "",
    },
    {
      paths: [
        ...under(env, ".composer", "COMPOSER_HOME", ["auth.json"]),
        ...under(env, ".config", "XDG_CONFIG_HOME", ["composer/auth.json"]),
      ],
      withoutLogins: () => "{}",
    },
  ];
}

/** No variable points these tools at a copy, so only a sandbox that can mount one withholds their logins. */
function mountedFiles({ env, purpose }: SandboxRequest): SettingsFile[] {
  if (process.platform !== "linux") return [];

  // Maven and Gradle download as they build, and so in a check too.
  const keepsDownloads = purpose !== "agent";
  const builds: SettingsFile[] = [
    {
      paths: under(env, ".m2", "MAVEN_USER_HOME", ["settings.xml"]),
      withoutLogins: (text) => withoutMavenLogins(text, keepsDownloads),
    },
    {
      paths: under(env, ".gradle", "GRADLE_USER_HOME", ["gradle.properties"]),
      withoutLogins: (text) => withoutGradleLogins(text, keepsDownloads),
    },
  ];
  if (purpose === "setup") return builds;

  const inHome = (name: string): string => join(homeOf(env), name);
  return [
    ...builds,
    {
      paths: [
        ...under(env, ".config", "XDG_CONFIG_HOME", ["pip/pip.conf", "uv/uv.toml"]),
        inHome(".pip/pip.conf"),
      ],
      withoutLogins: withoutUrlPasswords,
    },
    // Bundler names a login for its host, with two underscores for each dot.
    {
      paths: [inHome(".bundle/config")],
      withoutLogins: withoutLines(/^"?BUNDLE_(?!MIRROR|BUILD|LOCAL|GEM__(?!FURY))\S*__.*$/gm),
    },
    {
      paths: [inHome(".bunfig.toml"), ...under(env, ".config", "XDG_CONFIG_HOME", [".bunfig.toml"])],
      withoutLogins: (text) =>
        withoutUrlPasswords(text.replace(/\b(token|password)\s*=\s*("[^"]*"|'[^']*')/g, '$1 = ""')),
    },
  ];
}

function gitFiles(env: NodeJS.ProcessEnv, gitFolders: string[]): SettingsFile[] {
  const users = [
    ...under(env, ".config", "XDG_CONFIG_HOME", ["git/config"]),
    env.GIT_CONFIG_GLOBAL ?? join(homeOf(env), ".gitconfig"),
  ];
  return [
    { paths: users, withoutLogins: withoutGitLogins, variable: "GIT_CONFIG_GLOBAL" },
    {
      paths: gitFolders.flatMap((folder) => [join(folder, "config"), join(folder, "config.worktree")]),
      withoutLogins: withoutGitLogins,
    },
  ];
}

/** Shows copies without their logins. Only an install gets those of package registries. */
export function settingsWithoutLogins(confinee: SandboxRequest, gitFolders: string[]): SandboxAccess[] {
  const { env, purpose, folder } = confinee;
  const files = [
    ...gitFiles(env, gitFolders),
    ...mountedFiles(confinee),
    ...(purpose === "setup" ? [] : registryFiles(env)),
  ];
  return files.flatMap(({ paths, withoutLogins, variable }, kind) =>
    paths.flatMap((path, index): SandboxAccess[] => {
      const text = tryRead(path);
      if (!text || withoutLogins(text) === text) return [];

      const from = join(folder, `settings-${kind}-${index}`);
      writeFileSync(from, withoutLogins(text), { mode: 0o600 });
      const pointer = variable && process.platform === "darwin" ? { [variable]: from } : {};
      return [{ rules: [{ path, access: "read", from }], env: pointer }];
    }),
  );
}

/** A switch or a count is no secret, whatever its name. */
const PLAIN_VALUE = /^(|true|false|yes|no|on|off|\d{1,3})$/i;

/** Each leads to a program outside the sandbox that acts for the user. */
const WAYS_OUT =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|(SSH|GIT|SUDO)_ASKPASS|GPG_AGENT_INFO|(DOCKER|CONTAINER)_HOST|DOCKER_CONTEXT|TMUX|TMUX_PANE|STY|DBUS_\w+_ADDRESS|(WAYLAND_)?DISPLAY|HERDR_SOCKET_PATH)$/;

const REGISTRY =
  /^(NPM_|NODE_AUTH_TOKEN$|YARN_|PNPM_|BUN_(CONFIG|AUTH)_|COREPACK_NPM_|PIP_|UV_(\w*INDEX|FIND_LINKS)|POETRY_HTTP_BASIC_|CARGO_REGISTRIES_|BUNDLE_|COMPOSER_AUTH$|GOPROXY$|MAVEN_(?!GPG)|ORG_GRADLE_PROJECT_(?!signing)|ARTIFACTORY_|NEXUS_|CODEARTIFACT_)/i;

/** Without its proxy, a job has no network at all. */
const PROXY = /^(npm_config_)?((https?|all)_)?proxy$/i;

/** Git fails if one of these is missing, so they stay or go together. */
const GIT_SETTING = /^GIT_CONFIG_(COUNT|PARAMETERS|(KEY|VALUE)_\d+)$/;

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
  confinee: Pick<SandboxRequest, "purpose" | "env" | "site">,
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
function isInNpmSettings({ env, site }: Pick<SandboxRequest, "env" | "site">, name: string): boolean {
  const folders = [env.HOME, site?.checkout, site?.folder && join(site.checkout, site.folder)];
  const files = folders.flatMap((folder) =>
    folder ? [join(folder, ".npmrc"), join(folder, ".yarnrc.yml")] : [],
  );
  return files.some((file) => tryRead(file)?.includes(`\${${name}}`));
}
