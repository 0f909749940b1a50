import { whyPersonMustAccept } from "../../../desk/gate/gate.ts";
import { type Evidence, evidenceFor } from "../../../desk/tasks/evidence.ts";
import type { Script } from "../../../engine/flow.ts";
import type { DoneJob, Job } from "../../../engine/records/job-schema.ts";
import type { Commands, Delivery, Session } from "../../../engine/records/result.ts";
import { type End, requireTask } from "../../../engine/records/run.ts";
import type { CheckSetting } from "../../checks/flow.ts";
import type { Brief } from "../../tasks/flow/brief.ts";
import type { EarlierRed } from "../../tasks/flow/earlier-red.ts";
import type { TaskRunOptions } from "../../tasks/flow/run-options.ts";
import { briefAfter, guidanceIn, hasHeard, type Words, wordsTo } from "../../tasks/flow/steering.ts";
import type { BaseVerdict } from "./trial.ts";

/** Why a branch goes back to its driver. */
export interface Objection {
  /** One sentence for a person. */
  reason: string;
  /** What the driver needs to act on it. */
  details?: string;
  /** A commit of the target that must be merged into the branch. */
  merge?: string;
  notice?: string;
  /** What the commit that answers it does, as a subject. */
  subject?: string;
  /** It names secrets on the branch. */
  secrets?: boolean;
  /** Nothing is wrong, but a person has spoken. It names the point of the flow at which that was noticed. */
  steeredAt?: string;
}

export function steeredAt(point: string): Objection {
  const reason = "The person in charge has said more since your last turn.";
  return { reason, subject: "Follow the new instructions", steeredAt: point };
}

export function turnKey(turn: number, point?: string): string {
  return point ? `implement-${turn}-at-${point}` : `implement-${turn}`;
}

/** What comes of a branch that has passed: the run ends, or the driver has more to do. */
export type LandingResult = { end: End } | { objection: Objection };

/** The part of a flow that goes through a pull request. An integration gives it, and it is as pure as the flow. */
export interface PullRequestSteps {
  /** Publishes a branch that has passed, and on request has it merged. */
  land(state: TaskFlowState, delivery: Delivery): LandingResult;
  /** For work whose review is left to its coordinator. The gate stays shut until there is one. */
  publishForReview(state: TaskFlowState, delivery: Delivery): void;
}

/** What the flow has gathered so far. Each replay builds it anew from the job records. */
export class TaskFlowState {
  readonly project: string;
  readonly task: string;
  readonly writers: Set<string>;
  /** What people have said about the task beyond its brief. */
  readonly guidance: string[];
  /** All that has been said to the run. It grows between replays, so only `steering` may branch on it. */
  readonly words: Words[];
  private readonly heard = new Set<string>();
  driver: string | undefined;
  session: Session | undefined;
  /** False where nobody may change the branch any more, as at `task land`. */
  hasDriver = true;
  /** The jobs that wrote the change. */
  readonly writing: Job[] = [];
  /** What the round under way was asked to do, unless it is the first. */
  roundMessage: string | undefined;
  /** The ignored files that the driver has been told of. */
  readonly toldLeftOut = new Set<string>();
  /** The secrets that the branch last went back for. */
  toldSecrets: string[] = [];
  /** The branch has gone back once for edits that may hide a failure of the old tests. */
  toldOfOldTests = false;
  /** What the experiments showed of the last commit that passed its checks. */
  evidence: Evidence | undefined;
  lastRed: EarlierRed | undefined;
  /** What the driver was not allowed to use in its last turn. */
  denials: string[] | undefined;
  turns = 0;
  /** Those of the turns that cost no round. */
  freeTurns = 0;
  /** How often the branch has taken in work that landed meanwhile. */
  catchUps = 0;
  roundsLeft: number;
  landings = 0;
  /** Set once the branch takes in landed work that changed the evident setup or checks. */
  commands: Commands | undefined;
  /** The last returned review, and what the driver said to it. */
  dispute: { findings: string; reply?: string } | undefined;
  /** The ids of the objections that the driver or a person has answered. */
  readonly answered: string[];

  /** Checks that ran before this flow began, and need not run again. */
  checked: DoneJob<"check">[] = [];
  baseVerdict: BaseVerdict | undefined;
  /** Takes the place of the project's review. It gives an end if the gate stays shut. */
  ownReview: ((delivery: Delivery) => End | undefined) | undefined;

  /** `task` is for a run that makes its task on the way. */
  constructor(
    readonly script: Script,
    readonly options: TaskRunOptions,
    readonly pullRequests: PullRequestSteps,
    task = script.run.task,
  ) {
    ({ project: this.project, id: this.task } = requireTask({ ...script.run, task }));

    const { history, feedback, driver, rounds, objections = [] } = this.options;
    this.answered = feedback ? objections.map(({ id }) => id) : [];
    this.writers = new Set(history.writers);
    this.guidance = feedback ? [...history.guidance, feedback] : [...history.guidance];
    this.words = wordsTo(script.run, history.unheard);
    this.driver = driver;
    this.session = history.session;
    this.evidence = history.evidence;
    this.lastRed = history.red;
    this.roundsLeft = rounds;
  }

  get checks(): string[] {
    return this.commands?.checks ?? this.options.place.checks;
  }

  get checkSetting(): CheckSetting {
    const { checks, checked, commands, options } = this;
    return { checks, checked, setup: commands?.setup, timeout: options.timeout };
  }

  /** Why the gate will want a person's word on this branch, if it will. */
  whyPersonMustAccept({ commit, check_changes }: Delivery): string | undefined {
    return whyPersonMustAccept(check_changes, evidenceFor(this, commit));
  }

  get unheard(): Words[] {
    return this.words.filter(({ id }) => !this.heard.has(id));
  }

  /** What a driver has heard joins the brief and the guidance, and so reaches the reviewer. */
  noteHeard(job: DoneJob<"implement">): void {
    const words = this.unheard.filter((each) => hasHeard(job, each));
    for (const { id } of words) this.heard.add(id);
    this.guidance.push(...guidanceIn(words));
    this.setBrief(briefAfter(this.options.brief, words));
  }

  setBrief(brief: Brief): void {
    if (brief.title !== this.options.brief.title) this.options.place.message = brief.title;
    this.options.brief = brief;
  }

  /**
   * Sends the work back if the driver has yet to hear something. `next` has the keys of the jobs that would follow
   * otherwise. A replay goes the way whose job is on record, so words that came later change nothing here.
   */
  steering(point: string, next: string[] = []): Objection | undefined {
    const { script } = this;
    const isDue = this.hasDriver && this.unheard.length > 0 && !next.some((key) => script.has(key));
    return isDue || script.has(turnKey(this.turns + 1, point)) ? steeredAt(point) : undefined;
  }

  get resumeCommand(): string {
    return `deskmoot resume ${this.script.run.id}`;
  }

  /** Pauses on a question that only a person can answer, and gives the exchange as an agent should read it. */
  consult(asker: string, question: string, remedy = ""): string {
    this.checkpoint("blocked", `${asker} asks: ${question}`, "Wait for the answer.");
    const answer = this.script.ask({
      outcome: "paused",
      reason: `${asker} asks: ${question}`,
      hint: `${remedy}${this.resumeCommand} answer "<your answer>"`,
      needs_answer: true,
    });

    const exchange = `${asker} asked: ${question}\nThe answer: ${answer || "Go on as you think best."}`;
    this.guidance.push(exchange);
    return exchange;
  }

  /** Stops until a person resumes the run, and gives any instructions that they add. */
  halt(outcome: "failed" | "paused", reason: string, hint: string): string {
    this.checkpoint("blocked", reason, hint);
    const instructions = this.script.ask({ outcome, reason, hint });
    if (instructions) this.guidance.push(instructions);
    return instructions;
  }

  checkpoint(status: "active" | "blocked" | "standby" | "complete", summary: string, next: string): void {
    this.script.record({ kind: "checkpoint", status, summary, next_action: next });
  }
}
