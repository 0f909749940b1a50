import { digest } from "../../base/names.ts";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Project } from "../../desk/projects/project.ts";
import type { Handover } from "../../desk/seats/handover.ts";
import { NO_HANDOVER, parseHandover } from "../../desk/seats/handover-text.ts";
import { coordinatorKind, isInPrimaryCheckout, topologyFault } from "../../desk/seats/roles.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { isReady } from "../../desk/tasks/dependencies.ts";
import { isFinished, type Task, type TaskRow } from "../../desk/tasks/task.ts";
import type { HerdrAgent, HerdrProcessInfo } from "../herdr/protocol.ts";
import { piProcesses, runsSession, transcriptOf } from "./pane.ts";
import {
  consumes,
  differences,
  type LaunchReceipt,
  type PiSource,
  type ReplacementRequest,
} from "./records.ts";

export type Move = Pick<ReplacementRequest, "source" | "target">;
type PinnedHandover = ReplacementRequest["handover"];

export function requireMainInPlace(project: Project, seat: Seat, { source, target }: Move): void {
  if (coordinatorKind(seat) !== "main") {
    throw new Refusal("wrong-role", `${seat.address} is not a project's main seat.`, {
      hint: `Record its handover, let its agent leave, and run deskmoot seat launch ${seat.address}`,
    });
  }

  const fault = topologyFault(project, seat);
  if (fault) {
    throw new Refusal("misplaced", `${seat.address} cannot be replaced: ${fault}.`, {
      hint: `deskmoot status seat ${seat.address}`,
    });
  }
  if (!isInPrimaryCheckout(project, { ...seat, worktree: target.cwd })) {
    throw new Refusal("other-cwd", `${target.cwd} is not the primary checkout of ${project.project}.`, {
      hint: `Give --target-cwd ${project.repository ?? seat.worktree}`,
    });
  }
  if (target.herdr_session !== source.herdr_session || target.pane !== source.pane) {
    throw new Refusal("other-pane", `The successor of ${seat.address} must sit in the pane of its source.`, {
      hint: `Give --herdr-session ${source.herdr_session} --target-pane ${source.pane}`,
    });
  }
}

export function requireBound(address: string, source: Partial<PiSource>, bound: Partial<PiSource>): void {
  const wrong = differences(source, bound);
  if (!wrong) return;
  throw new Refusal("other-source", `The source is not what ${address} is bound to: its ${wrong}.`, {
    hint: `deskmoot status seat ${address} --json`,
  });
}

/** The text is checked again, since its file may have been edited after it was recorded. */
export function pinHandover(
  address: string,
  id: string,
  handover: Handover | undefined,
  isAlias?: (address: string) => boolean,
): PinnedHandover {
  const hint = `Record one first: deskmoot handover ${address} --template`;
  if (!handover) throw new Refusal("no-handover", `${address} has no handover.`, { hint });
  if (handover.handover_id !== id) {
    throw new Refusal("other-handover", `The handover of ${address} is ${handover.handover_id}, not ${id}.`, {
      hint: `deskmoot handover show ${address}`,
    });
  }

  const recorded = handover.supersedes === NO_HANDOVER ? undefined : handover.supersedes;
  const { header, rejections } = parseHandover(handover.text, { seat: address, recorded, isAlias });
  if (header?.id === id && rejections.length === 0) return { id, sha256: digest(handover.text, 64) };

  const cause = rejections[0]?.message ?? `Its text names ${header?.id}.`;
  throw new Refusal("bad-handover", `The recorded handover ${id} is no longer valid. ${cause}`, { hint });
}

/** Whether the handover is the pinned one, unaltered, or has followed it. */
export function descendsFrom(handover: Handover, { id, sha256 }: PinnedHandover): boolean {
  if (handover.handover_id === id) return digest(handover.text, 64) === sha256;
  return handover.supersedes === id || (handover.earlier ?? []).includes(id);
}

export function requireSoleTakeover({ address, project }: Seat, id: string, tasks: TaskRow[]): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const ready = tasks
    .filter((task) => task.assignee === address && task.coordinator === address && isReady(task, byId))
    .map((task) => task.id);
  if (ready.length === 1 && ready[0] === id) return;

  const found = ready.length > 0 ? ready.join(", ") : "none";
  throw new Refusal(
    "no-takeover-task",
    `${id} must be the one ready task that ${address} both coordinates and is assigned. Such tasks: ${found}.`,
    { hint: `deskmoot task list ${project}` },
  );
}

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
