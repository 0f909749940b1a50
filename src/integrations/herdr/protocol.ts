import { type ExecFileException, execFile } from "node:child_process";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { withoutServiceKeys } from "../../base/secrets/names.ts";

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

const HerdrFailureSchema = v.pipe(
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

const LARGEST_REPLY_BYTES = 16 * 1024 * 1024;

interface HerdrConnection {
  session: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
}

/** Herdr's own "no". `herdrCode` is as Herdr wrote it (`pane_not_found`); `code` is `herdr-pane-not-found`. */
export class HerdrRefusal extends Refusal {
  readonly herdrCode: string;

  constructor(herdrCode: string, message: string, hint?: string) {
    super(`herdr-${herdrCode.replaceAll("_", "-")}`, message, { hint });
    this.herdrCode = herdrCode;
  }
}

/** Runs one Herdr command and gives what it printed. The flag beats any session in the environment. */
export function callHerdr(connection: HerdrConnection, args: string[]): Promise<string> {
  const { session, env, timeoutMs } = connection;
  const options = {
    env: withoutServiceKeys(env),
    timeout: timeoutMs,
    killSignal: "SIGKILL",
    maxBuffer: LARGEST_REPLY_BYTES,
  } as const;

  return new Promise((resolve, reject) => {
    execFile("herdr", ["--session", session, ...args], options, (error, stdout, stderr) => {
      if (error) reject(explain(connection, args, error, stderr));
      else resolve(stdout);
    }).stdin?.end();
  });
}

export async function askHerdr<Result>(
  connection: HerdrConnection,
  args: string[],
  result: v.GenericSchema<unknown, Result>,
): Promise<Result> {
  const printed = await callHerdr(connection, args);
  const reply = v.safeParse(v.pipe(v.string(), v.parseJson(), v.object({ result })), printed);
  if (reply.success) return reply.output.result as Result;

  const cause = v.getDotPath(reply.issues[0]) ?? "it is not a JSON reply";
  throw new Refusal("herdr-bad-reply", `Herdr's reply to ${nameOf(args)} cannot be read: ${cause}.`, {
    hint: "Deskmoot reads the replies of Herdr 0.8; see herdr --version.",
  });
}

function explain(
  connection: HerdrConnection,
  args: string[],
  error: ExecFileException,
  stderr: string,
): Refusal {
  const { session, timeoutMs } = connection;
  const call = `${nameOf(args)} in session ${session}`;
  const hint = `See whether it answers: herdr --session ${session} workspace list`;

  if (error.code === "ENOENT") {
    return new Refusal("herdr-missing", "There is no herdr program on the PATH.", {
      hint: "Install Herdr, or host the seat in tmux.",
    });
  }
  if (error.killed) {
    return new Refusal("herdr-timeout", `Herdr did not answer ${call} within ${timeoutMs} ms.`, { hint });
  }

  const failure = v.safeParse(HerdrFailureSchema, stderr);
  if (!failure.success) {
    return new Refusal("herdr-failed", `Herdr failed at ${call}: ${stderr.trim() || `exit ${error.code}`}`, {
      hint,
    });
  }

  const { code, message } = failure.output.error;
  return new HerdrRefusal(code, `Herdr refused ${call}: ${message}`, hintFor(code, session) ?? hint);
}

function hintFor(code: string, session: string): string | undefined {
  const hints: Record<string, string> = {
    server_not_running: `Start it: herdr --session ${session}`,
    protocol_mismatch: "Restart the Herdr session, so that its server is as new as the herdr program.",
    agent_name_taken: `See who has the name: herdr --session ${session} agent list`,
    agent_pane_busy: "End the program in that pane first.",
    agent_blocked: "Answer the question in the agent's pane first.",
    agent_not_ready: "Look at the agent's pane, and try again once it has started.",
  };
  return hints[code];
}

function nameOf(args: string[]): string {
  return `"${args.slice(0, 2).join(" ")}"`;
}
