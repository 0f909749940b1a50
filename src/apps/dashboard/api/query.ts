import * as v from "valibot";
import { UsageError } from "../../../base/refusal.ts";
import type { Actions } from "../../../engine/action.ts";
import type { Context } from "../../../engine/context.ts";
import type { Store } from "../../../store/store.ts";

/** A command's context, so that a query can call a command's `run`, and the Desk, which may not exist yet. */
export interface Scope {
  desk: Store;
  context: Context;
  actions: Actions;
}

type Params = v.ObjectEntries;
type InputOf<Declared extends Params> = v.InferOutput<v.ObjectSchema<Declared, undefined>>;

export interface Query<Output = unknown> {
  answer(params: Record<string, string>, scope: Scope): Promise<Output>;
}

/** What the browser gets from a query. */
export type OutputOf<Defined> = Defined extends Query<infer Output> ? Output : never;

const wholeNumber = v.pipe(v.string(), v.digits(), v.transform(Number), v.safeInteger());

/** The parameters of a URL. Any valibot schema over a string will do as well. */
export const param = {
  required: () => v.string(),
  text: () => v.optional(v.string()),
  integer: (fallback: number) => v.optional(wholeNumber, String(fallback)),
  position: () => v.optional(wholeNumber),
  choice: <const Choice extends string>(choices: readonly Choice[]) => v.optional(v.picklist(choices)),
};

/**
 * Exported as `list` from `jobs.ts`, a query answers `GET /api/jobs/list?…` with its output as JSON.
 * Rows from the Desk's listings are shared between requests, so a query must not change them.
 */
export function defineQuery<Output, Declared extends Params = Record<never, never>>(query: {
  input?: Declared;
  run(input: InputOf<Declared>, scope: Scope): Output | Promise<Output>;
}): Query<Output> {
  const schema = v.object(query.input ?? ({} as Declared));

  return {
    async answer(params, scope) {
      const input = v.safeParse(schema, params);
      if (input.success) return query.run(input.output, scope);

      const [issue] = input.issues;
      throw new UsageError(`The parameter ${v.getDotPath(issue)} is not valid. ${issue.message}`);
    },
  };
}

const PAGE_SIZE = 50;

export interface Page<Row> {
  rows: Row[];
  total: number;
  pageSize: number;
}

/** `page` counts from 1. */
export function pageOf<Row>(rows: Row[], page: number, pageSize = PAGE_SIZE): Page<Row> {
  const start = Math.max(0, page - 1) * pageSize;
  return { rows: rows.slice(start, start + pageSize), total: rows.length, pageSize };
}

/** Whether each word of a search is in one of a row's fields, in any letter case. */
export function matcher(search = ""): (fields: (string | null | undefined)[]) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (fields) => {
    const text = words.length > 0 ? fields.join("\n").toLowerCase() : "";
    return words.every((word) => text.includes(word));
  };
}

/** The values that a filter can offer. */
export function choicesOf<Field extends string>(rows: { [Key in Field]?: string }[], field: Field): string[] {
  return [...new Set<string>(rows.flatMap((row) => row[field] ?? []))].sort();
}
