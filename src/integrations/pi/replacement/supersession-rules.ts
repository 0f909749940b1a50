import { realPath } from "../../../base/paths.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { Handover } from "../../../desk/seats/handover.ts";
import { isFinished, type Task } from "../../../desk/tasks/task.ts";
import type { HerdrAgent, HerdrProcessInfo } from "../../herdr/replies.ts";
import { piProcesses, runsSession, transcriptOf } from "../in-pane.ts";
import { consumes, type LaunchReceipt } from "../receipt.ts";
import type { ReplacementRequest } from "../replacement-request.ts";
import { differences, type PiSource } from "../tuple.ts";
import { descendsFrom, type Move, requireBound } from "./rules.ts";

interface Past {
  prior: ReplacementRequest;
  task: Pick<Task, "status"> | undefined;
  receipt: LaunchReceipt | undefined;
  bound: Partial<PiSource>;
  handover: Handover | undefined;
}

/** All that the Desk alone must show before a request may take the place of the prior one. */
export function requireConsumed(
  next: ReplacementRequest,
  { prior, task, receipt, bound, handover }: Past,
): LaunchReceipt {
  const { seat, source, target } = next;
  if (!task || !isFinished(task)) {
    throw new Refusal(
      "takeover-unfinished",
      `The last takeover task, ${prior.task}, is ${task?.status ?? "missing"}.`,
      {
        hint: "Finish that task first.",
      },
    );
  }

  const isSuccessor = receipt?.handover_replacement?.successor_session === receipt?.pi_session;
  if (!receipt || !consumes(receipt, prior) || !isSuccessor || differences({ seat, ...bound }, receipt)) {
    throw new Refusal(
      "not-consumed",
      `The launch receipt of ${seat} does not show the successor of its request.`,
      {
        hint: "A request is consumed by its deskmoot pi runtime launch. If a record was edited, restore it from Git.",
      },
    );
  }

  requireBound(seat, { herdr_session: source.herdr_session, pane: source.pane }, bound);
  const moved = differences({ seat, target }, prior);
  if (moved) {
    throw new Refusal("misplaced", `${seat} has moved since its last request, whose ${moved}.`, {
      hint: `deskmoot status seat ${seat}`,
    });
  }
  if (!handover || !descendsFrom(handover, prior.handover)) {
    throw new Refusal(
      "other-lineage",
      `The handover ${next.handover.id} does not follow from ${prior.handover.id}.`,
      {
        hint: "Restore the seat's handover.yaml from Git, and record the new handover over it.",
      },
    );
  }
  if (next.authorization.id === prior.authorization.id) {
    throw new Refusal(
      "authorization-spent",
      `The last request used the authorization ${prior.authorization.id}.`,
      {
        hint: "deskmoot pi runtime authorize-adoption --help",
      },
    );
  }
  return receipt;
}

interface Seen {
  agents: HerdrAgent[];
  processes: HerdrProcessInfo;
}

/** The name of the agent that Herdr shows to be the source, and its transcript's only writer. */
export function requireLiveSource({ source, target }: Move, boundSession: string, seen: Seen): string {
  const refuse = (cause: string): Refusal =>
    new Refusal("source-unproven", `Herdr does not show the source in pane ${source.pane}: ${cause}.`, {
      hint: `herdr --session ${source.herdr_session} agent list`,
    });

  const agent = seen.agents.find(({ pane_id }) => pane_id === source.pane);
  if (agent?.agent !== "pi") throw refuse(`it holds ${agent?.agent ?? "no agent"}`);
  if (transcriptOf(agent) !== source.pi_session_path)
    throw refuse(`its transcript is ${transcriptOf(agent) ?? "unknown"}`);
  if (!agent.cwd || realPath(agent.cwd) !== target.cwd)
    throw refuse(`its folder is ${agent.cwd ?? "unknown"}`);

  const writers = piProcesses(seen.processes).length;
  if (writers !== 1) throw refuse(`${writers} Pi processes run there, not one`);

  for (const other of seen.agents.filter((each) => each !== agent)) {
    const isWriter = runsSession(other, source.pi_session) || transcriptOf(other) === source.pi_session_path;
    if (isWriter) throw refuse(`pane ${other.pane_id} writes the same transcript`);
    if (runsSession(other, boundSession))
      throw refuse(`the bound session still runs in pane ${other.pane_id}`);
  }
  return agent.name ?? agent.agent;
}
