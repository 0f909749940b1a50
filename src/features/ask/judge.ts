import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import { askJev, NO_KEY, WITHHELD } from "../../integrations/jev/client.ts";
import type { Inquiry, Judgment, Unavailable } from "../../integrations/jev/question.ts";

export interface Judge {
  available: true;
  judged_by: "jev" | "agent";
  /** Jev's model, or the agent's portfolio id. */
  model?: string;
  /** Why an agent judged. */
  reason?: string;
}

type Advice<Name extends string> = (Judgment<Name> & Judge) | Unavailable;

/** Asks Jev or, only where it may not be asked, the weakest agent. `title` names that agent's job. */
export async function judge<Name extends string>(
  title: string,
  inquiry: Inquiry<Name>,
  context: Context,
  withheld?: boolean,
): Promise<Advice<Name>> {
  const isBarred = withheld || (await readsIgnoredFile(context));
  const byJev = isBarred
    ? { available: false as const, reason: WITHHELD }
    : await askJev(inquiry, context.env);
  if (byJev.available) return { ...byJev, judged_by: "jev" };

  const { reason } = byJev;
  if (!isBarred && reason !== NO_KEY) return byJev;

  const { askWeakestAgent } = await import("./weakest-agent.ts");
  const byAgent = await askWeakestAgent(title, inquiry, context);
  if (byAgent.available) return { ...byAgent, judged_by: "agent", reason };
  return { available: false, reason: `${reason} ${byAgent.reason}` };
}

export function whoJudged({ judged_by, model, reason }: Judge): string {
  if (judged_by === "agent") return `Judged by the agent ${model}. ${reason}`;
  return model ? `Judged by Jev (${model}).` : "Judged by Jev.";
}

export function withoutJudgment({ reason }: Unavailable): string {
  return `No judgment. ${reason}\nGo by what the repository shows, and favour a small change that can be undone.`;
}
