import type { Field } from "../../commands/call/fields.ts";
import type { Store } from "../../store/store.ts";
import type { Rank, Standing } from "./standing.ts";

export type Values = Record<string, unknown>;

/** How one command of the table is offered as a tool. */
export interface Offer {
  command: string;
  rank: Rank;
  readOnly?: boolean;
  /** In place of the table's summary, where the tool does less than the command. */
  summary?: string;
  /** The only fields that a caller can set. Each has the words that explain it, or none if its name does. */
  fields: Record<string, string>;
  /** Fields that the tool declares otherwise than the command. `stdin` is what the command reads there. */
  redeclared?: Record<string, Field>;
  /** Values laid over the caller's. Every actor field is set to the seat besides. */
  fixed?(standing: Standing, given: Values): Values;
  /** The seat's authority, for a command that takes no actor and so does not ask for it. */
  guard?(desk: Store, standing: Standing, given: Values): void;
}
