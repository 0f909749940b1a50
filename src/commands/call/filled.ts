import { UsageError } from "../../base/refusal.ts";

/** Refuses a flag that was given with no text, as happens when a shell variable is unset. */
export function requireFilled(flags: Record<string, string | undefined>): void {
  for (const [flag, value] of Object.entries(flags)) {
    if (value?.trim() === "") throw new UsageError(`--${flag} is empty.`);
  }
}
