import { messageOf } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import type { Context } from "../../engine/context.ts";
import { requireOwnSession } from "../../features/live-seats/wiring/shared-server.ts";
import type { Store } from "../../store/store.ts";

/** Claude Code and Codex put a longer text of a hook in a file, and show the model only part of it. */
export const MOST_CHARACTERS = 8000;

export interface Seated {
  desk: Store;
  address: string;
}

/** What Claude Code, Codex and Gemini CLI write to a hook's stdin. Empty for any other caller. */
export interface HookEvent {
  hook_event_name?: string;
  stop_hook_active?: boolean;
  /** Present within a subagent. */
  agent_id?: string;
}

export interface HookAnswer {
  event?: string;
  text: string;
}

/** Does a hook's work if the session has a seat. A fault is only a warning, so that the agent goes on. */
export async function* whenSeated<Item>(
  context: Context,
  work: (seated: Seated) => AsyncIterable<Item>,
): AsyncIterable<Item> {
  const { ATDD_WORKFLOW_SEAT: seat, DESKMOOT_JOB: job } = context.env;
  if (!seat || job) return;

  try {
    const desk = await context.desk();
    const address = resolveAddress(desk, seat);
    await requireOwnSession(desk, address, context);
    yield* work({ desk, address });
  } catch (error) {
    context.warn(messageOf(error));
  }
}

export async function readEvent(context: Context): Promise<HookEvent> {
  return JSON.parse((await context.stdin()).trim() || "{}");
}

export function endsTurn(event: string | undefined): boolean {
  return event === "Stop" || event === "AfterAgent";
}

export function answerText({ event, text }: HookAnswer): string {
  if (event === undefined) return `${text}\n`;

  const answer = endsTurn(event)
    ? { decision: "block", reason: text }
    : { hookSpecificOutput: { hookEventName: event, additionalContext: text } };
  return `${JSON.stringify(answer)}\n`;
}

/** Text for a model, with the command that prints all of it if it had to be cut. */
export function shortened(text: string, command: string): string {
  if (text.length <= MOST_CHARACTERS) return text;
  return `${cut(text, MOST_CHARACTERS, "")}\n… This is cut short. Read all of it now: ${command}\n`;
}
