import { cut } from "../../../base/wording.ts";
import { acceptCommand, describeLeaks, type Leak, placeOfLeak } from "../../../desk/gate/gate.ts";
import { quoted } from "../../../engine/agent-jobs/quoted.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { personSection } from "../../tasks/flow/brief.ts";
import type { Objection, TaskFlowState } from "./state.ts";

const QUOTED_LENGTH = 500;

/** A secret goes back to the driver once. If the driver keeps it, only a person can say who is right. */
export function checkSecrets(state: TaskFlowState, { secrets = [] }: Delivery): Objection | undefined {
  const told = state.toldSecrets;
  state.toldSecrets = secrets.map(identityOf);
  if (secrets.length === 0 || state.options.accept) return undefined;

  const advice =
    "Take each value out, and use a placeholder or read it from the environment. Do not repeat it in your answer. Deskmoot then rewrites the earlier commits and their messages, so leave the history alone. If it is no secret, change nothing and say why: a person will decide.";
  const objection = {
    reason: describeLeaks(secrets),
    details: `${quoted(secrets.map(placeOfLeak).join("\n"))}\n\n${advice}`,
    subject: "Take the secret out",
    secrets: true,
  };
  if (!state.toldSecrets.every((each) => told.includes(each))) return objection;

  const { summary, answer = "" } = state.writing.at(-1)?.result ?? {};
  const words = cut((summary ?? answer).trim(), QUOTED_LENGTH);
  const accept = acceptCommand({ project: state.project, id: state.task });
  const instructions = state.halt(
    "paused",
    `${objection.reason} ${state.driver ?? "The driver"} was told, and stands by it${words ? `: ${words}` : "."}`,
    `If it is a false alarm: ${accept}\nor else: ${state.resumeCommand} retry "<instructions>"`,
  );
  // This turn is the person's wish, and is not counted.
  state.roundsLeft++;
  return instructions
    ? { ...objection, details: `${objection.details}\n\n${personSection(instructions)}` }
    : objection;
}

/** Lines move as a file is edited. */
function identityOf({ path, name }: Leak): string {
  return JSON.stringify([path, name]);
}
