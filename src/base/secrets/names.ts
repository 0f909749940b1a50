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
