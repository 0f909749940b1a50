import * as v from "valibot";

const text = v.optional(v.string());

export const AskSchema = v.object({
  /** Asked in this order, each with the answer of the one before. A filter is a plain program. */
  agents: v.pipe(v.array(v.object({ name: v.string(), filter: v.boolean() })), v.minLength(1)),
  prompt: text,
  input: text,
  /** The commit that the agents read. Without one they get an empty folder. */
  commit: text,
  timeout: text,
});

export type AskOptions = v.InferOutput<typeof AskSchema>;
export type Asked = AskOptions["agents"][number];
