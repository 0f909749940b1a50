import * as v from "valibot";

/** Herdr writes an absent field as null or leaves it out; we read both as undefined. */
function maybe<Schema extends v.GenericSchema>(schema: Schema) {
  return v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );
}

export const WorkspaceSchema = v.object({
  workspace_id: v.string(),
  label: v.string(),
  worktree: maybe(v.object({ checkout_path: v.string(), is_linked_worktree: v.boolean() })),
});

export const TabSchema = v.object({ tab_id: v.string(), workspace_id: v.string(), label: v.string() });

const PANE_FIELDS = {
  pane_id: v.string(),
  tab_id: v.string(),
  workspace_id: v.string(),
  agent_status: v.fallback(v.picklist(["idle", "done", "working", "blocked", "unknown"]), "unknown"),
  agent: maybe(v.string()),
  cwd: maybe(v.string()),
  agent_session: maybe(v.object({ kind: v.picklist(["id", "path"]), value: v.string() })),
};

export const PaneSchema = v.object({ ...PANE_FIELDS, label: maybe(v.string()) });
export const AgentSchema = v.object({ ...PANE_FIELDS, name: maybe(v.string()) });

export const ProcessInfoSchema = v.object({
  shell_pid: maybe(v.number()),
  foreground_processes: v.optional(
    v.array(
      v.object({ pid: v.number(), name: v.string(), argv0: maybe(v.string()), cmdline: maybe(v.string()) }),
    ),
    [],
  ),
});

export const HerdrFailureSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ error: v.object({ code: v.string(), message: v.string() }) }),
);

export type HerdrWorkspace = v.InferOutput<typeof WorkspaceSchema>;
export type HerdrPane = v.InferOutput<typeof PaneSchema>;
export type HerdrAgent = v.InferOutput<typeof AgentSchema>;
export type HerdrProcessInfo = v.InferOutput<typeof ProcessInfoSchema>;

export function isIdle({ agent_status }: Pick<HerdrPane, "agent_status">): boolean {
  return agent_status === "idle" || agent_status === "done";
}
