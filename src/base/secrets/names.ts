const SECRET_WORD =
  /(^|_)(\w*(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|APIKEY)|PASS|AUTH|AUTHORIZATION|CREDENTIALS?|CREDS|SALT|PEPPER|COOKIE|DSN|WEBHOOK)(_|$)|_(PAT|PWD|JWT)$|(^|_)KEY(_?\d+|_BASE(64)?|_DATA)?$|_KEYS$|(ACCESS|PRIVATE|API)_KEY_/;

/** These say where a secret is or how it is used, and hold none. */
const ABOUT_A_SECRET =
  /_(FILE|PATH|DIR|SOCK|NAME|ENV|VAR|HEADER|TYPE|METHOD|MODE|PROVIDER|ALGORITHM|DOMAIN|HOST|PORT|USER|USERNAME|EMAIL|ENABLED|TTL|TIMEOUT|EXPIRY|LENGTH|LIMIT|ROUNDS)$|(^|_)(PUBLIC|PUBLISHABLE|CACHE|PRIMARY|PARTITION|SORT)_KEY$|^GIT_CONFIG_KEY_/;

/** Whether a variable or a field of this name holds a secret. `apiKey` and `api-key` count as `API_KEY`. */
export function isSecretName(name: string): boolean {
  const words = asWords(name);
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

export function asWords(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase();
}

const GITHUB_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const OWN_KEYS = ["TYPESAFE_API_KEY", "LINEAR_API_KEY", "DESKMOOT_QUEUE"];

/** The variables that hold the keys of outside services. They are for Deskmoot, not for what it starts. */
export const SERVICE_KEYS = [...OWN_KEYS, ...GITHUB_TOKENS];

/** Git may keep GitHub's tokens, which its credential helper can need. */
export function withoutServiceKeys(env: NodeJS.ProcessEnv, { keepGitHub = false } = {}): NodeJS.ProcessEnv {
  const dropped = keepGitHub ? OWN_KEYS : SERVICE_KEYS;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
}
