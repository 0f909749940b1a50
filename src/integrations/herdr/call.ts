import { type ExecFileException, execFile } from "node:child_process";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { withoutServiceKeys } from "../../base/secrets/names.ts";
import { HerdrFailureSchema } from "./replies.ts";

const LARGEST_REPLY_BYTES = 16 * 1024 * 1024;

export interface HerdrConnection {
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

function explain(connection: HerdrConnection, args: string[], error: ExecFileException, stderr: string): Refusal {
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
