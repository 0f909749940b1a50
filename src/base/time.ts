import parse from "parse-duration";
import prettyMs from "pretty-ms";
import * as v from "valibot";
import { UsageError } from "./refusal.ts";

const AMOUNT_WITH_UNIT = /(?:\d+(?:\.\d+)?|\.\d+) *\p{L}+/gu;
const LONGEST_TEXT = 100;
const ADVICE = "a number above zero with its unit, such as 90s, 30m or 1h30m";

/** In milliseconds. */
export function parseDuration(text: string): number {
  const milliseconds = measure(text);
  if (milliseconds > 0) return milliseconds;

  throw new UsageError(`${JSON.stringify(text.slice(0, LONGEST_TEXT))} is not a duration.`, {
    hint: `Give ${ADVICE}.`,
  });
}

export const DurationSchema = v.pipe(
  v.string(),
  v.check((text) => measure(text) > 0, `must be ${ADVICE}`),
);

// The library passes over what it does not understand, and takes a bare number for milliseconds.
function measure(text: string): number {
  if (text.length > LONGEST_TEXT || text.replace(AMOUNT_WITH_UNIT, "").trim() !== "") return Number.NaN;

  const amounts = text.match(AMOUNT_WITH_UNIT) ?? [];
  return Math.round(amounts.reduce((sum, amount) => sum + (parse(amount) ?? Number.NaN), 0));
}

/** A pause that news cuts short. News that comes between two pauses is not remembered. */
export class Alarm {
  ring = (): void => {};

  pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.ring = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/** A duration as records keep it. */
export function durationText(milliseconds: number | undefined): string | undefined {
  return milliseconds === undefined ? undefined : prettyMs(milliseconds, { separateMilliseconds: true });
}
