import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { describeObjection, objections } from "../../base/schema.ts";
import { ReconciledSchema, type ReviewResult } from "../../desk/tasks/reviews.ts";
import { BrokenRecord } from "../../store/read.ts";
import { parseAsMeant } from "../../store/yaml/decode.ts";
import { faultLines } from "../../store/yaml/faults.ts";

const HINT = "Correct the file and repeat the command. The review is still pending.";

const verdict = {
  decision: v.pipe(v.string(), v.toUpperCase(), v.picklist(["APPROVE", "RETURN", "ESCALATE"])),
  rationale: v.pipe(v.string(), v.regex(/\S/, "must not be blank")),
};

const UnderProfile = v.object({ ...verdict, ...ReconciledSchema.entries });
const Plain = v.object({ ...verdict, ...v.partial(ReconciledSchema).entries });

/** A reviewer's result, in YAML or JSON. A refusal names every fault, so that one correction is enough. */
export function parseResult(name: string, text: string, { profile }: { profile: boolean }): ReviewResult {
  const parsed = resultOf(profile ? UnderProfile : Plain, name, text);
  if (parsed.success) return parsed.output;

  const faults = faultLines(objections(parsed.issues), describeObjection);
  throw new Refusal("bad-result", [`${name} is no valid result:`, ...faults].join("\n"), { hint: HINT });
}

function resultOf(schema: v.GenericSchema<unknown, ReviewResult>, name: string, text: string) {
  try {
    return parseAsMeant(schema, name, text).result;
  } catch (error) {
    throw error instanceof BrokenRecord ? new Refusal("bad-result", error.message, { hint: HINT }) : error;
  }
}
