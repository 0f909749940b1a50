import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { agentHomes } from "../../agents/homes.ts";
import { isWithin } from "../../base/paths.ts";
import { tryRead } from "../../store/files.ts";
import { type SandboxAccess, type Confinee, type PathRule, rulesFor } from "./access.ts";
import { withoutUrlPasswords } from "./variables.ts";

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
export function hiddenCredentials({ env }: Confinee, grantedVariables: string[]): PathRule[] {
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
    ...agentHomes(env),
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

const withoutLines = (pattern: RegExp) => (text: string) => withoutUrlPasswords(text.replace(pattern, ""));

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

function withoutGitLogins(text: string): string {
  const withoutKeys = withoutLines(/^[ \t]*(extraheader|\w*token|password|smtppass)[ \t]*=.*$/gim);
  // A token may stand in a URL as the user's name.
  return withoutKeys(text).replace(/(https?:\/\/)[^\s/@"]{20,}@/g, "$1");
}

function gitFiles(env: NodeJS.ProcessEnv, gitFolders: string[]): SettingsFile[] {
  const users = [
    ...under(env, ".config", "XDG_CONFIG_HOME", ["git/config"]),
    env.GIT_CONFIG_GLOBAL ?? join(homeOf(env), ".gitconfig"),
  ];
  return [
    { paths: users, withoutLogins: withoutGitLogins, variable: "GIT_CONFIG_GLOBAL" },
    { paths: gitFolders.map((folder) => join(folder, "config")), withoutLogins: withoutGitLogins },
  ];
}

/** Shows copies without their logins. Only an install gets those of package registries. */
export function settingsWithoutLogins({ env, purpose, folder }: Confinee, gitFolders: string[]): SandboxAccess[] {
  const files = [...gitFiles(env, gitFolders), ...(purpose === "setup" ? [] : registryFiles(env))];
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
