import * as v from "valibot";
import { LONGEST_GLOB } from "../../base/glob.ts";
import { nearest } from "../../base/nearest.ts";
import { oneOf } from "../../base/schema.ts";
import { cut } from "../../base/wording.ts";
import { BrokenRecord } from "../../store/read.ts";
import { decodeSpelled, lineOf, loadFields } from "../../store/yaml/decode.ts";
import { encode, loadDocument, RECORD_YAML } from "../../store/yaml/document.ts";
import { rewrite } from "../../store/yaml/rewrite.ts";
import { squeezed } from "../../store/yaml/spelling.ts";
import { CountSchema } from "../settings.ts";
import { BranchPrefixSchema, MESSAGE_PLACEHOLDERS, unknownPlaceholder } from "./project.ts";

export const POLICY_FILE = "deskmoot.yaml";
export const POLICY_LIMIT_BYTES = 64 * 1024;
/** Keys that Deskmoot passes over, such as those that hold YAML anchors. */
export const OWN_KEY = /^(x[_-]|\$schema$)/;

const HEADING = "# How Deskmoot prepares, checks and lands work in this repository.\n";
const READING = { holdsSettings: true };

const GlobSchema = v.pipe(
  v.string(),
  v.maxLength(LONGEST_GLOB, `must hold at most ${LONGEST_GLOB} characters`),
  v.check((glob) => !/[,;]\s|\n/.test(glob.trim()), "must be a list, such as [a, b], to hold several paths"),
  v.check(
    (glob) => !/^!?(~\/|~$|\$\{?HOME\b)|(^!?|\/)\.\.(\/|$)/.test(glob.trim()),
    "must stay inside the repository, with no .. or ~",
  ),
);

function oneOrMore(
  item: v.GenericSchema<string>,
  description: string,
): v.GenericSchema<string | string[], string[]> {
  return v.pipe(
    v.union([item, v.array(item)]),
    v.description(description),
    v.transform((value) => (typeof value === "string" ? [value] : value)),
  );
}

/** What a repository may say of itself. Nothing here gives a job a right or names an agent's program. */
export const SharedPolicySchema = v.object({
  check: v.optional(oneOrMore(v.string(), "Commands that must pass, run at the top of a clean checkout.")),
  setup: v.optional(oneOrMore(v.string(), "Commands that make a new worktree ready. [] turns setup off.")),
  teardown: v.optional(oneOrMore(v.string(), "Commands that run before a worktree is removed.")),
  copy: v.optional(oneOrMore(GlobSchema, "Untracked files of your checkout that each worktree gets.")),
  protect: v.optional(oneOrMore(GlobSchema, "Paths that no work may change, as lines of a .gitignore.")),
  rounds: v.optional(v.pipe(CountSchema, v.description("How many turns the driver gets."))),
  merge: v.optional(v.pipe(oneOf(["merge", "squash"]), v.description("How a branch joins its target."))),
  branch_prefix: v.optional(
    v.pipe(
      BranchPrefixSchema,
      v.minLength(1, "must not be empty, or a task could be named like any branch"),
      v.check(
        (prefix) => !/^(refs|heads|tags|remotes|origin|HEAD)(\/|$)|^integration([/-]|$)/i.test(prefix),
        "must not begin with a name that Git or Deskmoot uses, such as refs/, origin/ or integration/",
      ),
      v.description("How the branches of new tasks begin, such as agents/."),
    ),
  ),
  commit_message: v.optional(
    v.pipe(
      v.string(),
      v.check(
        (template) => unknownPlaceholder(template) === undefined,
        `must use no placeholder but ${MESSAGE_PLACEHOLDERS}`,
      ),
      v.description(`The message of the commit that lands a task. It can use ${MESSAGE_PLACEHOLDERS}.`),
    ),
  ),
});

export type SharedPolicy = v.InferOutput<typeof SharedPolicySchema>;
export type SharedKey = keyof SharedPolicy;
export const SHARED_KEYS = Object.keys(SharedPolicySchema.entries) as SharedKey[];

/** Settings that only the person at the machine may give. */
const BARRED = [
  {
    keys: /^(sandbox|network|env|write|read|allow|autonomy)$/,
    reason: "a repository can never loosen the sandbox or give a job a right",
    home: "the Desk's project.yaml, or give its flag",
  },
  {
    keys: /^(agents?|models?|reviewers?|executables?|command|program|runtime|roles|notify)$/,
    reason: "a repository can never name an agent or its program",
    home: "the Desk's models.yaml, desk.yaml or project.yaml",
  },
  {
    keys: /^(folder|land|remote|github|repository|worktreeroot)$/,
    reason: "each Desk decides that for itself",
    home: "the Desk's project.yaml",
  },
];

export function parseSharedPolicy(path: string, text: string): SharedPolicy {
  return decodePolicy(path, text)?.record ?? {};
}

/** Undefined for a file that holds comments at most. */
function decodePolicy(path: string, text: string): { record: SharedPolicy; text: string } | undefined {
  if (Buffer.byteLength(text) > POLICY_LIMIT_BYTES) throw tooLarge(path);
  if (/[\0\uFFFD]/.test(text)) {
    throw new BrokenRecord(path, "The file is not UTF-8 text.", { hint: "Save it as UTF-8." });
  }
  const loaded = loadDocument(text, RECORD_YAML, READING);
  if ("document" in loaded && loaded.document === undefined) return undefined;

  for (const key of Object.keys(loadFields(path, text, READING))) requireKnownKey(path, text, key);
  return decodeSpelled(SharedPolicySchema, path, text);
}

export function tooLarge(path: string): BrokenRecord {
  return new BrokenRecord(path, `The file is over the limit of ${POLICY_LIMIT_BYTES / 1024} KB.`, {
    hint: "Move long commands into scripts, and name those.",
  });
}

function requireKnownKey(path: string, text: string, key: string): void {
  const word = squeezed(key);
  if (OWN_KEY.test(key) || SHARED_KEYS.some((known) => squeezed(known) === word)) return;

  const line = lineOf(text, [key]);
  const barred = BARRED.find(({ keys }) => keys.test(word));
  if (barred) {
    throw new BrokenRecord(path, `The key ${key} is not allowed here: ${barred.reason}.`, {
      line,
      hint: `Take it out, and set it in ${barred.home}.`,
    });
  }
  const meant = nearest(key, SHARED_KEYS);
  const suggestion = meant ? ` Did you mean ${meant}?` : "";
  throw new BrokenRecord(path, `There is no key ${cut(key, 60)}.${suggestion}`, {
    line,
    hint: `The keys are ${SHARED_KEYS.join(", ")}. One of your own must begin with x_.`,
  });
}

/** The file's text with these values, and with its comments and other keys as they were. */
export function withSettings(path: string, saved: string | undefined, settings: SharedPolicy): string {
  const values = Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [
      key,
      Array.isArray(value) && value.length === 1 ? value[0] : value,
    ]),
  );
  const { text } = decodePolicy(path, saved ?? "") ?? {};
  if (text !== undefined) {
    const stored = loadFields(path, text);
    return rewrite(path, text, stored, { ...stored, ...values }, stored);
  }

  const comments = saved ?? HEADING;
  const added = (/^\uFEFF?$|\n$/.test(comments) ? "" : "\n") + encode(values);
  return comments + (comments.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
}
