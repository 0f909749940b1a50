import { execFile } from "node:child_process";
import { basename } from "node:path";
import { promisify } from "node:util";
import * as v from "valibot";
import { isFullUuid } from "../../desk/journal/handoff.ts";
import type { Handoff } from "../../desk/journal/note.ts";
import { tmuxAt } from "./tmux/client.ts";

const DEADLINE_MS = 3000;

/** Where an agent tells the commands that it starts which session they belong to. */
const SESSION_IDS = { claude: "CLAUDE_CODE_SESSION_ID", codex: "CODEX_THREAD_ID", pi: "PI_SESSION_ID" };

const text = v.nullish(v.pipe(v.string(), v.maxBytes(4096)));

const HerdrReplySchema = v.object({
  result: v.object({
    pane: v.object({
      pane_id: v.string(),
      label: text,
      cwd: text,
      foreground_cwd: text,
      agent_session: v.nullish(v.object({ agent: v.string(), kind: v.string(), value: v.string() })),
    }),
  }),
});

/** The pane that this process runs in, with its folder and agent session. Any trouble gives nothing. */
export async function whereabouts(env: NodeJS.ProcessEnv): Promise<Handoff | undefined> {
  for (const detect of [inHerdr, inTmux]) {
    const found = await detect(env).catch(() => undefined);
    if (found) return found.session ? found : { ...found, ...callingSession(env) };
  }
  return undefined;
}

async function inHerdr(env: NodeJS.ProcessEnv): Promise<Handoff | undefined> {
  if (!(env.HERDR_SOCKET_PATH || env.HERDR_ENV === "1") || !env.HERDR_PANE_ID) return undefined;

  const herdr = env.HERDR_BIN_PATH || "herdr";
  const options = { env, timeout: DEADLINE_MS, killSignal: "SIGKILL" } as const;
  const { stdout } = await promisify(execFile)(herdr, ["pane", "get", env.HERDR_PANE_ID], options);
  const { pane } = v.parse(HerdrReplySchema, JSON.parse(stdout)).result;
  const place = { pane: pane.label || pane.pane_id, workdir: pane.foreground_cwd || pane.cwd || undefined };
  if (!pane.agent_session) return place;

  // Pi reports its session's file, which is named <time>_<id>.jsonl.
  const { agent, kind, value } = pane.agent_session;
  const session = kind === "path" ? basename(value, ".jsonl").split("_").at(-1) : value;
  return isFullUuid(session) ? { ...place, session, runtime: agent } : place;
}

async function inTmux(env: NodeJS.ProcessEnv): Promise<Handoff | undefined> {
  const pane = env.TMUX_PANE;
  if (!env.TMUX || !pane) return undefined;

  const fields = ["pane_id", "pane_current_path"] as const;
  const [row] = await tmuxAt(undefined, env).rows(["display-message", "-p", "-t", pane], fields);
  // For a pane that is gone, tmux still exits 0.
  return row?.pane_id === pane ? { pane, workdir: row.pane_current_path || undefined } : undefined;
}

/** Nothing if one agent started another, since the variables do not tell which is the inner one. */
function callingSession(env: NodeJS.ProcessEnv): Handoff | undefined {
  const sessions = Object.entries(SESSION_IDS)
    .map(([runtime, variable]) => ({ runtime, session: env[variable] }))
    .filter(({ session }) => isFullUuid(session));
  return sessions.length === 1 ? sessions[0] : undefined;
}
