import type { View } from "../view.ts";

export function paintState(state: string, view: View): string {
  if (["done", "merged"].includes(state)) return view.green(state);
  if (["failed", "blocked", "cancelled"].includes(state)) return view.red(state);
  if (["paused", "interrupted", "unattended"].includes(state)) return view.yellow(state);
  return state === "running" ? view.cyan(state) : state;
}
