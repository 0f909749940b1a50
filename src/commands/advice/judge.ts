import { askJev, NO_KEY } from "../../services/jev/client.ts";
import type { Inquiry, Judgment, Unavailable } from "../../services/jev/question.ts";
import type { Context } from "../context.ts";

export interface Judge {
  available: true;
  judged_by: "jev" | "agent";
  /** Jev's model, or the agent's portfolio id. */
  model?: string;
}

type Advice<Name extends string> = (Judgment<Name> & Judge) | Unavailable;

/** Asks Jev or, only where there is no key, the weakest agent. `title` names that agent's job. */
export async function judge<Name extends string>(
  title: string,
  inquiry: Inquiry<Name>,
  context: Context,
): Promise<Advice<Name>> {
  const byJev = await askJev(inquiry, context.env);
  if (byJev.available) return { ...byJev, judged_by: "jev" };
  if (byJev.reason !== NO_KEY) return byJev;

  const { askWeakestAgent } = await import("./weakest-agent.ts");
  const byAgent = await askWeakestAgent(title, inquiry, context);
  if (byAgent.available) return { ...byAgent, judged_by: "agent" };
  return { available: false, reason: `${NO_KEY} ${byAgent.reason}` };
}

export function whoJudged({ judged_by, model }: Judge): string {
  if (judged_by === "agent") return `Judged by the agent ${model}, as there is no TypeSafe key.`;
  return model ? `Judged by Jev (${model}).` : "Judged by Jev.";
}

export function withoutJudgment({ reason }: Unavailable): string {
  return `No judgment. ${reason}\nGo by what the repository shows, and favour a small change that can be undone.`;
}
