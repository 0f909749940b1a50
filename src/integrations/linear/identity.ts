import { digest } from "../../base/names.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Route } from "./config.ts";

export function taskCanonicalId(task: { project: string; id: string }): string {
  return `flow:task:${task.project}/${task.id}`;
}

export function messageCanonicalId(place: { thread: string; message: string }): string {
  return `flow:message:${place.thread}/${place.message}`;
}

export function markerOf(canonicalId: string): string {
  return `<!-- atdd-flow:canonical=${canonicalId} -->`;
}

export function withMarker(text: string | undefined, canonicalId: string): string {
  return [text?.trimEnd(), markerOf(canonicalId)].filter(Boolean).join("\n\n");
}

/** Only the last line counts: anywhere else, somebody is quoting it. */
export function endsWithMarker(text: string | null | undefined, canonicalId: string): boolean {
  return text?.trimEnd().split("\n").at(-1) === markerOf(canonicalId);
}

/**
 * The id that we ask Linear to give the object, in the form of a UUID v4. Every machine derives the same, so
 * only one can create it. The route is part of it, as a stranger's Desk may have a task of the same name.
 */
export function callerId({ team_id, project_id }: Route, canonicalId: string): string {
  const hex = digest(`${team_id} ${project_id} ${foldCase(canonicalId)}`, 30);
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");
}
