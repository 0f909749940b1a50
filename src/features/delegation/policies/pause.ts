import { parseDuration } from "../../../base/time.ts";
import type { Run } from "../../../engine/records/run.ts";
import { type Survey, tripEvent } from "../tree/survey.ts";

type Answer = NonNullable<Run["answers"]>[number];

/** A person's word on a pause. An abort, or a word that came too late, cuts the tree short instead. */
export function hear(survey: Survey, question: string, job: string): Answer | undefined {
  const { run, plan } = survey;
  const answer = run.answers?.find((each) => each.question === question);
  if (!answer) return undefined;

  const askedAt = run.events?.find(({ id }) => id === question)?.at ?? answer.at;
  const ttl = plan.bounds.escalation_ttl;
  if (Date.parse(answer.at) - Date.parse(askedAt) > parseDuration(ttl)) {
    survey.cutShort(tripEvent("delegation_escalation_expired", `Nobody answered within ${ttl}.`, job));
    return undefined;
  }

  if (answer.verb !== "abort") return answer;
  survey.cutShort(tripEvent("delegation_aborted", `A person aborted it. ${answer.text}`.trim(), job));
  return undefined;
}
