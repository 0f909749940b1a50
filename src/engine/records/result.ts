import * as v from "valibot";
import { LeakSchema } from "../../desk/gate/gate.ts";

const text = v.optional(v.string());

const count = v.optional(v.number());

const ChangedFileSchema = v.looseObject({
  path: v.string(),
  status: v.picklist(["added", "modified", "deleted"]),
  added: v.number(),
  removed: v.number(),
});

export const LeftOutSchema = v.object({ paths: v.array(v.string()), copy: v.string() });

export const CommandsSchema = v.object({ checks: v.array(v.string()), setup: v.array(v.string()) });

/** A branch as a writer left it. */
export const DeliverySchema = v.looseObject({
  commit: v.string(),
  tree: v.string(),
  base: v.string(),
  files: v.array(ChangedFileSchema),
  check_changes: v.array(v.string()),
  /** The secrets in any of its commits. */
  secrets: v.optional(v.array(LeakSchema)),
  /** The very large files that its commits add. */
  large_files: v.optional(v.array(v.object({ path: v.string(), bytes: v.number() }))),
  /** Why loose work could not be committed, in the words of the hook that refused it. */
  refusal: text,
  /** Set if the hook objects only to the commit's message, and to every one that Deskmoot could think of. */
  refused: v.optional(v.literal("message")),
  /** Files that an agent wrote and that no commit holds, as Git ignores them, and the folder with their copies. */
  left_out: v.optional(LeftOutSchema),
});

/** What a result of any action may hold: its words for a list, and what the jobs that need it are given. */
export const CommonResultSchema = v.object({
  answer: text,
  /** Set if `answer` is only the end of the output. `wholeAnswer` gives all of it. */
  whole_bytes: count,
  summary: text,
  delivery: v.optional(DeliverySchema),
  commit: text,
});

/** How a shell command ended. */
export const ExitSchema = v.object({
  exit_status: count,
  problem: v.optional(v.picklist(["setup", "timeout", "flooded"])),
  /** What the sandbox kept from a command that failed, and the setting that grants it. */
  withheld: text,
  output: text,
  log: text,
});

export const ObstacleSchema = v.object({ code: v.string(), message: v.string(), hint: v.string() });
export type Commands = v.InferOutput<typeof CommandsSchema>;
export type Delivery = v.InferOutput<typeof DeliverySchema>;
export type LeftOut = v.InferOutput<typeof LeftOutSchema>;
export type CommandExit = v.InferOutput<typeof ExitSchema>;
