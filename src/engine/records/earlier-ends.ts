import * as v from "valibot";

/** The endings that a retry or an answer undid. Events are derived from records, so none may vanish. */
export const EarlierEndsSchema = v.optional(
  v.array(v.looseObject({ at: v.string(), as: v.string(), reason: v.optional(v.string()) })),
);

export type EarlierEnd = NonNullable<v.InferOutput<typeof EarlierEndsSchema>>[number];

interface EndedJob {
  state: string;
  ended_at?: string;
  failure?: { message: string };
}

interface EndedRun {
  ended_at?: string;
  end?: { outcome: string; reason?: string };
}

export function endingOfJob({ state, ended_at, failure }: EndedJob): EarlierEnd | undefined {
  return ended_at === undefined ? undefined : { at: ended_at, as: state, reason: failure?.message };
}

export function endingOfRun({ end, ended_at }: EndedRun): EarlierEnd | undefined {
  return end && ended_at ? { at: ended_at, as: end.outcome, reason: end.reason } : undefined;
}

/** Applies `change`. An ending that it replaces is kept, within the same write. */
export function keepingEnd<T extends { earlier_ends?: EarlierEnd[] }>(
  record: T,
  change: (record: T) => T,
  endingOf: (record: T) => EarlierEnd | undefined,
): T {
  const before = endingOf(record);
  const changed = change(record);
  const after = endingOf(changed);
  if (!before || (before.at === after?.at && before.as === after.as)) return changed;
  return { ...changed, earlier_ends: [...(changed.earlier_ends ?? []), before] };
}
