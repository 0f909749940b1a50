import type { Actions } from "../../jobs/work.ts";
import type { Context } from "../context.ts";

/** The actions that need flows or services. Each imports its code only when a job asks for it. */
export function actionsOf(_context: Context): Actions {
  return {};
}
