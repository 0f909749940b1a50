import { join } from "node:path";
import type { Adapter, SteeringMessage, Transcript } from "../../agents/adapter.ts";
import { unlessRefused } from "../../base/refusal.ts";
import { mask } from "../../base/secrets/mask.ts";
import { writeWhole } from "../../store/write.ts";
import { isWriting } from "../records/agent-job.ts";
import type { AgentJob } from "../records/job-schema.ts";
import type { Failure, Session } from "../records/result.ts";
import { findRun, runStamp, type Steering } from "../records/run.ts";
import type { AgentWork } from "../work.ts";

export const STEERED: Failure = { kind: "steered", message: "Its turn gave way to a person's words." };

/** How long words wait for a good moment, such as the end of a tool call, before the agent is stopped for them. */
const PATIENCE_MS = 10_000;

function isSteerable(job: AgentJob): boolean {
  return job.steerable ?? isWriting(job.action);
}

/** Where the runner leaves words for the open attempt. The sandbox lets a job read that folder, and not write it. */
export function steeringFile(work: AgentWork): string | undefined {
  return isSteerable(work.job) ? join(work.folder, "steering.json") : undefined;
}

/** All that a person has said to the job's run so far, but for the words with these ids and those in its own prompt. */
export function steeringBeyond({ desk, run, job }: AgentWork, known: string[] = []): Steering[] {
  const all = (isSteerable(job) && findRun(desk, run.id)?.steering) || [];
  return all.filter(({ id }) => !known.includes(id) && !job.briefed?.includes(id));
}

export function steeringText(words: Steering[]): string | undefined {
  if (words.length === 0) return undefined;
  const heading = "## The person in charge has added this";
  const rule = "Where it differs from what you were told before, this holds. End as you were asked to.";
  return [heading, ...words.map(({ text }) => text), rule].join("\n\n");
}

/** Notes on the attempt that has just begun what its agent knows from its session and its prompt. */
export function noteGiven(work: AgentWork, session: Session | undefined, words: Steering[]): void {
  const given = [
    ...new Set([...(session?.heard ?? []), ...(work.job.briefed ?? []), ...words.map(({ id }) => id)]),
  ];
  if (given.length === 0) return;
  work.update((job) => ({
    ...job,
    attempts: job.attempts.map((each, index) =>
      index === job.attempts.length - 1 ? { ...each, given } : each,
    ),
  }));
}

export function noteHeard(work: AgentWork, ids: string[]): void {
  if (ids.every((id) => work.job.heard?.includes(id))) return;
  work.update((job) => ({ ...job, heard: [...new Set([...(job.heard ?? []), ...ids])] }));
}

/** Brings a person's words to the open attempt. It reads only records and output, so any runner can take over. */
export class SteeringRelay {
  /** The model has replied, so the session holds the prompt and is worth resuming. */
  hasReplied = false;
  /** The ids of the words that the agent has, from its session, its prompt or in mid-turn. */
  readonly known: string[];
  private waiting: Steering[] = [];
  private waitingSince = 0;
  private stamp: string | undefined;
  private readonly work: AgentWork;
  private readonly adapter: Adapter;
  private readonly transcript: Transcript;

  constructor(work: AgentWork, adapter: Adapter, transcript: Transcript) {
    this.work = work;
    this.adapter = adapter;
    this.transcript = transcript;
    this.known = [...(work.openAttempt?.given ?? [])];
  }

  /** Call it after the transcript has read the line. */
  read(line: string): void {
    this.hasReplied ||= this.transcript.usingTool || Boolean(this.transcript.usage.input_tokens);

    const id = this.adapter.steeringTaken?.(line);
    if (id === undefined) return;
    this.known.push(id);
    this.waiting = this.waiting.filter((words) => words.id !== id);
  }

  /** Passes new words on, and says whether the agent must be stopped to hear them. */
  mustStop(): boolean {
    const file = steeringFile(this.work);
    if (!file) return false;

    this.takeUpNewWords(file);
    if (this.waiting.length === 0 || this.transcript.finished) return false;

    const { steeringTaken, streams } = this.adapter;
    const isGoodMoment = !steeringTaken && (this.hasReplied || !streams);
    return isGoodMoment || performance.now() - this.waitingSince > PATIENCE_MS;
  }

  private takeUpNewWords(file: string): void {
    const stamp = runStamp(this.work.desk, this.work.run.id);
    if (stamp === this.stamp) return;
    this.stamp = stamp;

    if (this.waiting.length === 0) this.waitingSince = performance.now();
    // A record that is being edited by hand is no reason to give up an agent at work.
    this.waiting = unlessRefused(() => steeringBeyond(this.work, this.known)) ?? this.waiting;
    if (this.waiting.length === 0 || !this.adapter.steeringTaken) return;

    const messages = this.waiting.map(
      (words): SteeringMessage => ({ id: words.id, text: mask(steeringText([words]) ?? "") }),
    );
    writeWhole(file, JSON.stringify(messages));
  }
}
