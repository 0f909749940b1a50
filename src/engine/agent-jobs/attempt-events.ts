import type { AgentEvent } from "../../agents/adapter.ts";
import { ADAPTERS } from "../../agents/adapters.ts";
import { EventReader } from "../../agents/event-reader.ts";
import { brief } from "../../agents/transcript.ts";
import { unlessRefused, unlessSystemError } from "../../base/refusal.ts";
import { outputSize, outputTail } from "../../process/state.ts";
import type { Store } from "../../store/store.ts";
import { attemptFolder, type JobRow } from "../records/job.ts";
import { requireListedAgent } from "./agents.ts";

/** Reads the stdout of a job's attempt as the runtime that wrote it prints. `number` counts from 1. */
export function attemptReader(desk: Store, job: JobRow, number: number, env: NodeJS.ProcessEnv): EventReader {
  const { runtime, portfolio, agent } = job.attempts[number - 1] ?? {};
  const entry = portfolio ?? agent;
  if (entry === undefined) return new EventReader();

  // An older record names no runtime, so the portfolio has to.
  const adapter =
    ADAPTERS[runtime ?? ""] ??
    unlessRefused(() => requireListedAgent(desk, entry, env, { ephemeral: true }).adapter);
  return new EventReader(adapter?.narrator, (text) => withoutFolder(job, text));
}

/** The text with the paths in the job's own worktree made relative. */
export function withoutFolder({ id, place }: JobRow, text: string): string {
  if (place?.kind === "branch") return text.replaceAll(`${place.worktree}/`, "");

  const review = `/.review-${id}/`;
  if (!text.includes(review)) return text;
  return text.replace(/(?<![^\s"'=])\/[^\s"']+/g, (path) => path.split(review).at(-1) ?? path);
}

const RECENT_STEPS = 3;
const RECENT_BYTES = 128 * 1024;
const LOOK_EVERY_MS = 300;

/** Gives a function for the last few steps of a job's latest attempt, a line each. It is cheap to call often. */
export function watchSteps(desk: Store, env: NodeJS.ProcessEnv): (job: JobRow) => string[] {
  let seen = { folder: "", size: 0, at: 0, steps: [] as string[] };

  return (job) => {
    const number = job.attempts.length;
    if (job.attempts.at(-1)?.agent === undefined || Date.now() - seen.at < LOOK_EVERY_MS) return seen.steps;

    const folder = attemptFolder(desk, job.id, number);
    const size = outputSize(folder, "stdout");
    if (folder === seen.folder && size === seen.size) return seen.steps;

    const tail = unlessSystemError(() => outputTail(folder, "stdout", RECENT_BYTES)) ?? "";
    // The first line may be the end of an event. A carriage return never stands in one.
    const whole = size > RECENT_BYTES ? tail.replace(/^[^\r\n]*/, "") : tail;
    const reader = attemptReader(desk, job, number, env);
    const steps = [...reader.read(whole), ...reader.readUnfinished()].flatMap(stepsOf).slice(-RECENT_STEPS);

    const staysAsItWas = steps.length === 0 && folder === seen.folder;
    seen = { folder, size, at: Date.now(), steps: staysAsItWas ? seen.steps : steps };
    return seen.steps;
  };
}

function stepsOf(event: AgentEvent): string[] {
  if (event.kind === "files" || event.kind === "usage" || event.kind === "thinks") return [];
  if (event.kind === "tool") return [brief(event.text.replace(/^\$ /, "running "))];

  const lines = event.text.split("\n").filter((line) => line.trim());
  if (event.kind === "result") return event.failed ? [brief(`failed: ${lines.at(-1) ?? "no output"}`)] : [];
  return (event.kind === "text" ? lines.slice(-RECENT_STEPS) : lines.slice(0, 1)).map(brief);
}
