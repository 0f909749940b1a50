import type { Store } from "../../store/store.ts";
import { isMailId, requireMailId } from "./ids.ts";

const ENDING = ".yaml";

/** Where a message is stored. */
export interface Place {
  thread: string;
  message: string;
}

export function threadFile(thread: string): string {
  return `threads/${requireMailId("T", thread)}/thread${ENDING}`;
}

export function messageFile({ thread, message }: Place): string {
  return `threads/${requireMailId("T", thread)}/${requireMailId("M", message)}${ENDING}`;
}

export function threadIds(desk: Store): string[] {
  return desk.names("threads").filter((name) => isMailId("T", name));
}

export function placesIn(desk: Store, thread: string): Place[] {
  return desk
    .names(`threads/${requireMailId("T", thread)}`)
    .filter((name) => name.endsWith(ENDING))
    .map((name) => ({ thread, message: name.slice(0, -ENDING.length) }))
    .filter(({ message }) => isMailId("M", message));
}

export function allPlaces(desk: Store): Place[] {
  return threadIds(desk).flatMap((thread) => placesIn(desk, thread));
}
