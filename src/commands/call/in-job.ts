import { Refusal } from "../../store/refusal.ts";

export const ASK_IN_ANSWER = "Say in your answer what you need done.";

/** For what only a person may do. */
export function refuseInJob(env: NodeJS.ProcessEnv, message: string, hint = ASK_IN_ANSWER): void {
  if (env.DESKMOOT_JOB) throw new Refusal("not-allowed", message, { hint });
}
