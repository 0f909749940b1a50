import * as v from "valibot";
import { Refusal, UsageError } from "../../../base/refusal.ts";
import { LARGEST_ATTACHMENT_MB, MOST_ATTACHMENTS } from "../../../desk/tasks/schema.ts";

interface Offer {
  /** All that a page may give. None names a program, a shell command or a path. */
  fields: string[];
  /** Those that it must give, since the command would otherwise guess. */
  needs?: string[];
  /** It must say which commit it showed. */
  namesCommit?: boolean;
}

const ACTIONS = {
  run: {
    fields: ["goal", "task", "repo", "agent", "candidates", "plan", "ready"],
  },
  resume: { fields: ["run", "verb", "instructions"], needs: ["run"] },
  "job cancel": { fields: ["id"] },
  "task land": { fields: ["task", "accept"], namesCommit: true },
  "task discard": { fields: ["task"], needs: ["task"] },
  "task revert": { fields: ["task", "reason"], namesCommit: true },
  "task unblock": { fields: ["task", "by"] },
  "task return": { fields: ["task", "by"] },
  "task pick": { fields: ["task", "candidate"] },
  post: { fields: ["thread", "from", "to", "body", "expectsResult"] },
  result: { fields: ["thread", "message", "from", "body"] },
  receipt: { fields: ["thread", "message", "from", "body"] },
} satisfies Record<string, Offer>;

export type ActionName = keyof typeof ACTIONS;

const MB = 1024 * 1024;

/** `megabytes` is for all the files of one action together. */
export const UPLOADS = { files: MOST_ATTACHMENTS, megabytes: 20 };

/** The files in base64, and room for the text. */
export const LARGEST_REQUEST_BYTES = Math.ceil((UPLOADS.megabytes * 4) / 3 + 4) * MB;

export function tooLarge(): Refusal {
  const limit = `${UPLOADS.files} files of ${LARGEST_ATTACHMENT_MB} MB each, and ${UPLOADS.megabytes} MB together`;
  return new Refusal("too-large", `The page takes up to ${limit}.`, {
    hint: "Attach fewer or smaller files.",
  });
}

const shown = v.nullish(v.string());

const RequestSchema = v.strictObject({
  id: v.pipe(v.string(), v.nonEmpty()),
  command: v.picklist(Object.keys(ACTIONS) as ActionName[]),
  input: v.record(v.string(), v.unknown()),
  saw: v.optional(v.strictObject({ commit: shown, run: shown, question: shown }), {}),
  files: v.optional(v.array(v.object({ name: v.string(), data: v.string() })), []),
});

export type ActionRequest = v.InferOutput<typeof RequestSchema>;

const RELOAD = { hint: "Reload the page." };

/** Refuses what no page may ask. The values are for the command itself to judge. */
export function parseRequest(body: string): ActionRequest {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), RequestSchema), body);
  if (!parsed.success) {
    const [issue] = parsed.issues;
    throw new UsageError(
      `The action's ${v.getDotPath(issue) ?? "body"} is not valid. ${issue.message}`,
      RELOAD,
    );
  }

  const { command, input, saw, files } = parsed.output;
  const { fields, needs = [], namesCommit }: Offer = ACTIONS[command];

  const barred = Object.keys(input).find((key) => !fields.includes(key));
  if (barred !== undefined) {
    throw new Refusal("not-allowed", `The page cannot give ${command} the option "${barred}".`, {
      hint: `deskmoot ${command} --help`,
    });
  }
  const missing = needs.find((key) => !input[key]);
  if (missing) throw new UsageError(`Missing ${missing}.`, RELOAD);
  // Words that come with no verb could be taken for one.
  if (input.instructions !== undefined && !input.verb) throw new UsageError("Missing verb.", RELOAD);
  if (namesCommit && !saw.commit) throw new UsageError("The action names no commit.", RELOAD);
  if (files.length > 0 && command !== "run") throw new UsageError(`${command} takes no files.`, RELOAD);

  const sizes = files.map(({ data }) => Buffer.byteLength(data, "base64"));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const isOneTooLarge = sizes.some((size) => size > LARGEST_ATTACHMENT_MB * MB);
  if (files.length > UPLOADS.files || isOneTooLarge || total > UPLOADS.megabytes * MB) throw tooLarge();
  return parsed.output;
}
