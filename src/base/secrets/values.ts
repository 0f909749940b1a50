import { basename } from "node:path";
import { asWords, isSecretName } from "./names.ts";

/** A value to keep out of all text. It lives in memory only. */
export interface Secret {
  /** The variable or field that holds it, or else its file's name. */
  name: string;
  /** The copied file that it is from, relative to the checkout. */
  file?: string;
  value: string;
}

export const SHORTEST_SECRET = 6;

const STOCK_WORD =
  /^(development|production|localhost|undefined|anonymous|placeholder|administrator|same-origin|password\d{0,3}|change[-_]?(me|this|it)\w*|your[-_ ].*|(not[-_]?(set|used|needed)))$/i;
const PLACEHOLDER = /^(\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<.*>|%\w+%|\[masked.*|(.)\2+)$/;
const NUMBER = /^[\d.:-]{1,11}[a-z]{0,2}$/;
const PATH = /^(~|\.{1,2})\/|^\/[\w.@-]{1,20}(\/[\w.@ -]*)+$|^[\w./-]+\.(json|pem|key|p12|txt|ya?ml)$/;
const HOST = /^([\w.+-]+@)?([a-z0-9-]+\.)+[a-z]{2,8}(:\d+)?$|^localhost:\d+$|^[\d.]{7,15}(:\d+)?$/;
const URL_START = /^[a-z][\w+:.-]{0,30}:\/\//i;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/]+)@|:\/\/([^\s:/@]{20,})@/dg;
const INNER_FIELD = /[?&;]\s*([\w-]{1,40})=([^\s&;]+)/g;

/** Names of values that look random but are no secret, and that records and diffs hold for good reason. */
const PUBLIC_NAME =
  /(^|_)(ID|SHA\d*|COMMIT|REVISION|VERSION|HASH|DIGEST|CHECKSUM|INTEGRITY|PUBLIC|BRANCH)(_|$)/;

/** Masking such a value would take ordinary words, numbers and paths out of every text. */
function isOrdinary(value: string): boolean {
  if (value.length < SHORTEST_SECRET || /^[A-Za-z][a-z]{0,7}$|^[A-Z]{1,8}$/.test(value)) return true;
  if (value.length < 8 && !/\d/.test(value)) return true;
  return [STOCK_WORD, PLACEHOLDER, NUMBER, PATH, HOST].some((shape) => shape.test(value));
}

/** Words and versions seldom go from letters to digits and back. */
function looksRandom(value: string): boolean {
  if (value.length < 12 || /\s/.test(value)) return false;
  return value
    .split(/[^A-Za-z0-9]/)
    .some((part) => part.length >= 8 && (part.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0) >= 3);
}

/** The start and end of each password in the URLs of a text. */
export function urlPasswords(text: string): [number, number][] {
  return [...text.matchAll(URL_PASSWORD)].flatMap(({ indices }) => {
    const span = indices?.[1] ?? indices?.[2];
    return span && !isOrdinary(text.slice(...span)) ? [span] : [];
  });
}

/** The secret parts of one value. Of a URL that is its password, so that its host stays readable. */
function secretParts(name: string, value: string, { anyName }: { anyName: boolean }): string[] {
  if (value.includes("PRIVATE KEY")) return keyLines(value);

  const inner = [
    ...urlPasswords(value).map((span) => value.slice(...span)),
    ...[...value.matchAll(INNER_FIELD)].flatMap(([, field = "", part = ""]) =>
      isSecretName(field) && !isOrdinary(part) ? [part] : [],
    ),
  ];
  const isNamed = isSecretName(name);
  if (URL_START.test(value)) {
    // A webhook's address is its own password.
    const steps = isNamed ? value.split(/[/?&=@:]/).slice(3) : [];
    return [...inner, ...steps.filter((step) => looksRandom(step) && !isOrdinary(step))];
  }

  const isSecret = isNamed || (anyName && looksRandom(value) && !PUBLIC_NAME.test(asWords(name)));
  if (!isSecret) return inner;
  const lines = value.split(/\r?\n/).map((line) => line.trim().replace(/^(Bearer|Basic) /, ""));
  // Of a value with several lines, such as a JSON document, the short ones are its frame.
  const whole = lines.filter((line) => !isOrdinary(line) && (lines.length === 1 || line.length >= 16));
  return [...inner, ...whole];
}

/** Line by line, so that a key is found however its lines are ended, indented or cut. */
function keyLines(text: string): string[] {
  const blocks = text.replace(/\\+[nr]/g, "\n").match(/PRIVATE KEY( BLOCK)?-----[\s\S]*?(-----END|$)/g) ?? [];
  return blocks.flatMap((block) => block.match(/[A-Za-z0-9+/=]{16,}/g) ?? []);
}

export function secretsOfVariables(env: NodeJS.ProcessEnv): Secret[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    value.length < SHORTEST_SECRET
      ? []
      : secretParts(name, value, { anyName: false }).map((part) => ({ name, value: part })),
  );
}

// One reader serves .env, JSON, YAML, TOML, INI and npmrc, since a file that does not parse has secrets too.
const FIELD =
  /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*(?:=|:(?!\/\/))[ \t]*(?:"((?:[^"\\]|\\[\s\S]){0,20000})"|'([^']{0,20000})'|`([^`]{0,20000})`|[|>][+-]?[ \t]*\n([ \t]+)(.*(?:\n\5.*)*)|(?=([^\s{[].{0,4000})))/g;
/** Only the fields whose names could be a secret's, which is much quicker in a file of data. */
const NAMED_FIELD = new RegExp(
  String.raw`(?<![\w.-])(?=[\w.-]{0,100}?(?:token|secret|pass|key|auth|cred|salt|pepper|cookie|dsn|webhook|pat|pwd|jwt))${FIELD.source}`,
  "gi",
);
const LARGE_TEXT = 256 * 1024;
/** A large file with more is a table of records, such as made-up users, and masking them all would slow everything. */
const MOST_IN_LARGE_TEXT = 1000;
const NETRC_PASSWORD = /(?:^|\s)password[ \t]+([^\s=:]\S*)/g;
const HOLDS_SECRETS = /(^|[._-])(env|envrc|vars|secrets?|credentials?|keys?|tokens?|passwords?)([._-]|$)/i;

/** The secrets in the text of a copied file, whose path is relative to the checkout. */
export function secretsOfFile(file: string, saved: string): Secret[] {
  const text = saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const own = basename(file);
  const anyName = HOLDS_SECRETS.test(own);
  const isLarge = text.length > LARGE_TEXT;
  const found = new Map<string, string>();
  const add = (name: string, parts: string[]): void => {
    for (const part of parts) if (!found.has(part)) found.set(part, name);
  };

  const fields = text.matchAll(isLarge && !anyName ? NAMED_FIELD : FIELD);
  for (const [, name = "", double, single, backtick, , block, bare] of fields) {
    if (isLarge && !anyName && found.size > MOST_IN_LARGE_TEXT) return [];
    const spellings =
      double !== undefined
        ? [unescaped(double), double]
        : [single ?? backtick ?? block ?? withoutComment(bare)];
    for (const value of new Set(spellings)) add(name, secretParts(name, value, { anyName }));
  }

  add(own, keyLines(text));
  add(
    own,
    urlPasswords(text).map((span) => text.slice(...span)),
  );
  if (own.endsWith("netrc")) {
    for (const [, value = ""] of text.matchAll(NETRC_PASSWORD))
      add(own, secretParts("password", value, { anyName }));
  }
  // A file that is one value, as Rails's master.key is.
  if (!isLarge && /^[^\s=:]+=*$/.test(text.trim()))
    add(own, secretParts(own.replace(/\.txt$/, ""), text.trim(), { anyName }));

  return [...found].map(([value, name]) => ({ name, file, value }));
}

function withoutComment(value = ""): string {
  return value.replace(/\s[#;].*/, "").trim();
}

function unescaped(quoted: string): string {
  return quoted.replace(/\\(u[0-9a-fA-F]{4}|[nr"\\/$])/g, (_, code: string) => {
    if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    return { n: "\n", r: "\r" }[code] ?? code;
  });
}
