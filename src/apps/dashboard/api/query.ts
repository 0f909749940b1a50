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
