import { Refusal } from "../../base/refusal.ts";

/** Anything shorter is a placeholder, and may well be a word of the text. */
const SHORTEST_KEY = 8;

/** Keyed by what a match looks like. Each pattern has a bounded reach, so time is linear. */
type Shapes = Record<string, RegExp>;

const KEYS: Shapes = {
  "a Linear key": /lin_(?:api|oauth)_\w{4}/i,
  "a GitHub token": /(?<![a-z0-9])(?:gh[pousr]_|github_pat_)\w{4}/i,
  "a Slack token": /(?<![a-z0-9])(?:xox[a-z]|xapp)-\w/i,
  "an AWS key": /(?:AKIA|ASIA)[A-Z0-9]{16}/,
  "a service key": /(?<![a-z0-9])[srp]k[-_][\w-]{8}/i,
  "a JSON web token": /(?<![\w-])eyJ[\w-]{5,}\.[\w-]{2}/,
  "a private key": /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/i,
};

const CREDENTIAL = "api[ _-]?key|password|passwd|secret|token|(?:secret|access|private)[_-]key";

const PRIVATE_TEXT: Shapes = {
  ...KEYS,
  "a labelled credential": new RegExp(`(?:${CREDENTIAL}|authorization)["'\`*]{0,3}\\s*[:=]`, "i"),
  "a bearer value": /\bbearer\s+(?:[\w.~+/=-]{8}|[\w.~+/=-]{0,7}\d)/i,
  "a URL": /[a-z0-9]:\/\/\S|\bwww\.[a-z0-9]/i,
  "an email address": /[\p{L}\p{N}._%+"-]@[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){0,8}\.\p{L}{2}/u,
  "the mirror's marker": /atdd-flow:canonical/i,
};

/** A config's comments may hold links, addresses and advice such as `export LINEAR_API_KEY=...`. */
const IN_CONFIG: Shapes = {
  ...KEYS,
  "a field for a credential": new RegExp(
    `^[^#\\r\\n]*?(?:${CREDENTIAL}|authorization)["']?[ \\t]*[:=]`,
    "im",
  ),
  "a labelled credential": new RegExp(`(?:(?:${CREDENTIAL})["']? ?[:=]|bearer) *["']?[\\w+/=-]{20}`, "i"),
};

function firstShape(shapes: Shapes, text: string, key: string | undefined): string | undefined {
  if (key && key.length >= SHORTEST_KEY && text.includes(key)) return "the value of LINEAR_API_KEY";
  return Object.keys(shapes).find((name) => shapes[name]?.test(text));
}

/** Refuses and never rewrites, so Linear shows either the Desk's words or none. It repeats none of the text. */
export function requireFitToLeave(subject: string, text: string, key: string | undefined): void {
  const shape = firstShape(PRIVATE_TEXT, text, key);
  if (!shape) return;

  throw new Refusal("linear-redaction", `${subject} holds what looks like ${shape}, so nothing was sent.`, {
    hint: "Amend the task, or post a new message, without it.",
  });
}

export function requireNoToken(path: string, config: string, key: string | undefined): void {
  const shape = firstShape(IN_CONFIG, config, key);
  if (!shape) return;

  throw new Refusal("linear-config-token", `${path} holds ${shape}, and a config must hold no token.`, {
    hint: "Remove it, revoke it if the file was ever shared, and give the key in LINEAR_API_KEY.",
  });
}
