import { Refusal } from "../../../base/refusal.ts";

export function unreadable(file: string, reason: string): Refusal {
  return new Refusal("unreadable-settings", `Cannot use ${file}: ${reason}.`, {
    hint: "Nothing was changed. Correct it, and repeat the command.",
  });
}
