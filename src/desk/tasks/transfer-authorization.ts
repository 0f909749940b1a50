import * as v from "valibot";
import { Refusal } from "../../store/refusal.ts";
import { describeObjection, mainObjection } from "../../store/schema-issues.ts";

export const AUTHORIZATION_SCHEMA = "atdd-workflow/task-transfer-authorization/v1";

const text = v.pipe(v.string(), v.regex(/\S/, "must not be empty"));
const commit = v.pipe(v.string(), v.regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/, "must be a full commit id"));

/** The operator's word for one transfer. It is exact, so a field that we do not know is refused. */
export const AuthorizationSchema = v.strictObject({
  schema: v.literal(AUTHORIZATION_SCHEMA),
  project: text,
  task: text,
  from: text,
  to: text,
  reason: text,
  exact_head: v.strictObject({ branch: text, commit }),
});

export type Authorization = v.InferOutput<typeof AuthorizationSchema>;

export function parseAuthorization(json: string): Authorization {
  const result = v.safeParse(AuthorizationSchema, parseJson(json));
  if (result.success) return result.output;

  const issue = result.issues.find(({ expected }) => expected === "never");
  const extra = issue && `It has the unknown field ${v.getDotPath(issue)}.`;
  throw badAuthorization(extra ?? describeObjection(mainObjection(result.issues)));
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json.trim());
  } catch {
    throw badAuthorization("It is not JSON.");
  }
}

function badAuthorization(cause: string): Refusal {
  return new Refusal("bad-authorization", `This is no authorization of a transfer. ${cause}`, {
    hint: `Give exactly: schema (${AUTHORIZATION_SCHEMA}), project, task, from, to, reason and exact_head {branch, commit}.`,
  });
}
