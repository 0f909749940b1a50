import prettyMs from "pretty-ms";
import { agentsToAsk, planAsking } from "../../flows/ask/plan.ts";
import type { RunReport } from "../../flows/report.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Context } from "../context.ts";
import { field, type InputOf } from "../fields.ts";
import { labelOfCall, workflowField } from "../label.ts";
import { beginRoot, conduct } from "../runs/conduct.ts";

export const PROMPT_BYTES = 2 * 1024 * 1024;
const PATIENCE_MS = 5000;

export const askingFields = {
  repo: field.text("A project, a path or owner/repo; by default the repository around you, if any", {
    placeholder: "R",
  }),
  workflow: workflowField,
  timeout: field.duration("The limit for one attempt of an agent; 30m by default"),
  detach: field.flag("Print the run's id at once, and ask in the background"),
};

type Asking = InputOf<typeof askingFields> & { agents: string[]; prompt: string | undefined };

/** A run without an answer is refused, so that nothing but an answer reaches the next program of a pipe. */
export async function askInTurn(given: Asking, context: Context): Promise<RunReport> {
  const desk = await context.desk({ create: true });
  const workflow = labelOfCall(desk, given.workflow, context);
  const agents = agentsToAsk(desk, given.agents, context.env);

  const input = await pipedInput(context);
  const timeout =
    given.timeout === undefined ? undefined : prettyMs(given.timeout, { separateMilliseconds: true });
  const request = { agents, prompt: given.prompt, input, repo: given.repo, workflow, timeout };
  const spec = await planAsking(desk, request, context);

  const report = await conduct(context, desk, await beginRoot(context, desk, spec), given);
  const { outcome, reason, hint, root } = report;
  if (outcome === "done" || (given.detach && outcome !== "failed")) return report;
  throw new Refusal(outcome === "failed" ? "no-answer" : outcome, reason ?? `Run ${root} is ${outcome}.`, {
    hint,
  });
}

export function answerOrRun({ answer, root }: RunReport): string {
  return answer ?? root;
}

/** A pipe that nobody will write to looks just like one behind a slow agent, so the wait is only explained. */
async function pipedInput(context: Context): Promise<string> {
  const explain = (): void =>
    context.note("Waiting for stdin to end. If no input is coming, add </dev/null.");
  const timer = setTimeout(explain, PATIENCE_MS);
  try {
    return await context.stdin();
  } finally {
    clearTimeout(timer);
  }
}
