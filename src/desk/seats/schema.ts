import * as v from "valibot";

const PaneSchema = v.union([v.string(), v.looseObject({ session: v.string(), pane: v.string() })]);

/** A restarted server uses the same pane ids again, so `started` (its pid and start time) tells them apart. */
const TmuxServerSchema = v.looseObject({ socket: v.string(), started: v.optional(v.string()) });

export type TmuxServer = v.InferOutput<typeof TmuxServerSchema>;

const RuntimeSchema = v.looseObject({
  application: v.string(),
  addresses: v.record(v.string(), PaneSchema),
  /** Where the panes are. Only the file says it: readers get the runtime of this machine, or none. */
  machine: v.optional(v.string()),
  tmux_server: v.optional(TmuxServerSchema),
  attached_at: v.optional(v.string()),
  model: v.optional(v.string()),
  wake: v.optional(v.picklist(["host", "native"])),
  /** Present if `model` was not a person's choice. */
  chosen_by: v.optional(v.literal("jev")),
  pi_session: v.optional(v.string()),
  pi_session_path: v.optional(v.string()),
  launch_receipt: v.optional(v.string()),
});

export const SeatSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/seat/v2")),
  address: v.string(),
  role: v.string(),
  project: v.string(),
  worktree: v.string(),
  branch: v.string(),
  agent: v.optional(v.string()),
  purpose: v.optional(v.string()),
  /** The task that it was made to review. Its worktree is that of the task's driver. */
  reviews: v.optional(v.string()),
  runtime: v.optional(RuntimeSchema),
  retired: v.optional(v.looseObject({ task: v.string(), completed_at: v.string(), summary: v.string() })),
});

export type Seat = v.InferOutput<typeof SeatSchema>;
