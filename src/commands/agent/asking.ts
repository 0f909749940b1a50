import { durationText } from "../../base/time.ts";
import type { Context } from "../../engine/context.ts";
import { beginRun, driveRun } from "../../engine/drive-run.ts";
import { labelOfCall } from "../../engine/label.ts";
import type { RunReport } from "../../engine/report.ts";
import { requireAnswer } from "../../features/ask/answer.ts";
import { agentsToAsk, planAsking } from "../../features/ask/plan-ask.ts";
import type { InputOf } from "../call/fields.ts";
import type { startFields } from "../orchestra/fields.ts";

const PATIENCE_MS = 5000;

type Asking = InputOf<typeof startFields> & { agents: string[]; prompt: string | undefined };

export async function askInTurn(given: Asking, context: Context): Promise<RunReport> {
  const desk = await context.desk({ create: true });
  const workflow = labelOfCall(desk, given.workflow, context);
  const agents = agentsToAsk(desk, given.agents, context.env);

  const input = await pipedInput(context);
  const timeout = durationText(given.timeout);
  const request = { agents, prompt: given.prompt, input, repo: given.repo, workflow, timeout };
  const spec = await planAsking(desk, request, context);

  return requireAnswer(await driveRun(context, desk, await beginRun(context, desk, spec), given), given);
}

export function answerOrRun({ answer, root }: RunReport): string {
  return answer ?? root;
}

/** A pipe that nobody will write to looks just like one behind a slow agent, so the wait is only explained. */
export async function pipedInput(context: Context): Promise<string> {
  const explain = (): void =>
    context.note("Waiting for stdin to end. If no input is coming, add </dev/null.");
  const timer = setTimeout(explain, PATIENCE_MS);
  try {
    return await context.stdin();
  } finally {
    clearTimeout(timer);
  }
}
