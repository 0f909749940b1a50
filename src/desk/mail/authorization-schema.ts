import * as v from "valibot";
import { OBJECT_ID } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { describeObjection, mainObjection } from "../../base/schema.ts";

export const TRANSFER_SCHEMA = "atdd-workflow/task-transfer-authorization/v1";
export const SUPERSEDE_SCHEMA = "atdd-workflow/task-supersede-authorization/v1";

const text = v.pipe(v.string(), v.regex(/\S/, "must not be empty"));
const commit = v.pipe(v.string(), v.regex(OBJECT_ID, "must be a full commit id"));

const TransferSchema = v.strictObject({
  schema: v.literal(TRANSFER_SCHEMA),
  project: text,
  task: text,
  from: text,
  to: text,
  reason: text,
  exact_head: v.strictObject({ branch: text, commit }),
});

const SupersedeSchema = v.strictObject({
  schema: v.literal(SUPERSEDE_SCHEMA),
  project: text,
  task: text,
  coordinator: text,
  action: v.literal("supersede"),
  reason: text,
  task_sha256: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/i, "must be a SHA-256 hash")),
});

/** The operator's word for one step. It is exact, so a field that we do not know is refused. */
export const AuthorizationSchema = v.variant("schema", [TransferSchema, SupersedeSchema]);

export type Authorization = v.InferOutput<typeof AuthorizationSchema>;

const KINDS = {
  transfer: {
    shape: TransferSchema,
    noun: "transfer",
    fields: `schema (${TRANSFER_SCHEMA}), project, task, from, to, reason and exact_head {branch, commit}`,
  },
  supersede: {
    shape: SupersedeSchema,
    noun: "supersession",
    fields: `schema (${SUPERSEDE_SCHEMA}), project, task, coordinator, action (supersede), reason and task_sha256`,
  },
};

export function parseAuthorization(json: string, step: keyof typeof KINDS = "transfer"): Authorization {
  const { shape, noun, fields } = KINDS[step];
  const refuse = (cause: string): Refusal =>
    new Refusal("bad-authorization", `This is no authorization of a ${noun}. ${cause}`, {
      hint: `Give exactly: ${fields}.`,
    });

  let given: unknown;
  try {
    given = JSON.parse(json.trim());
  } catch {
    throw refuse("It is not JSON.");
  }

  const result = v.safeParse(shape, given);
  if (result.success) return result.output;

  const issue = result.issues.find(({ expected }) => expected === "never");
  const extra = issue && `It has the unknown field ${v.getDotPath(issue)}.`;
  throw refuse(extra ?? describeObjection(mainObjection(result.issues)));
}
