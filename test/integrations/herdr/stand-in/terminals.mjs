import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { HerdrError } from "./state.mjs";

const PI_INTEGRATION = fileURLToPath(new URL("pi-integration.ts", import.meta.url));
const KINDS = ["pi", "claude", "codex", "gemini", "opencode"];
const START_PATIENCE_MS = 30_000;

const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Real terminals behind the panes of one session, in a private tmux. */
export function tmuxTerminals({ socket, env }, folder, sessionName) {
  const run = (program, ...args) =>
    execFileSync(program, args, { env, cwd: env.HOME, encoding: "utf8", stdio: "pipe" }).trim();
  const tmux = (...args) => run("tmux", "-u", "-f", "/dev/null", "-S", socket, ...args);
  const reportOf = (pane) => join(folder, `${sessionName}-${pane.pane_id}.json`);

  function open(pane) {
    const variables = Object.entries({
      ...pane.env,
      HERDR_ENV: "1",
      HERDR_PANE_ID: pane.pane_id,
      HERDR_TAB_ID: pane.tab_id,
      HERDR_WORKSPACE_ID: pane.workspace_id,
      HERDR_SOCKET_PATH: join(folder, `${sessionName}.sock`),
      HERDR_BIN_PATH: join(env.PATH, "herdr"),
      ...(sessionName === "default" ? {} : { HERDR_SESSION: sessionName }),
      STAND_IN_REPORT: reportOf(pane),
    }).map((pair) => pair.join("="));
    const shell = ["env", "-u", "TMUX", "-u", "TMUX_PANE", ...variables, "sh"];
    const shape = ["-x", "160", "-y", "50", "-c", pane.cwd];

    const [id, pid] = tmux("new-session", "-dPF", "#{pane_id} #{pane_pid}", ...shape, ...shell).split(" ");
    Object.assign(pane, { tmux_pane: id, shell_pid: Number(pid) });
  }

  function type(pane, text) {
    execFileSync("tmux", ["-S", socket, "load-buffer", "-", ";", "paste-buffer", "-dpt", pane.tmux_pane], {
      env,
      input: text,
    });
    pause(100);
    tmux("send-keys", "-t", pane.tmux_pane, "Enter");
  }

  function foregroundOf(pane) {
    const rows = run("ps", "-A", "-o", "pid=,pgid=,tpgid=,args=")
      .split("\n")
      .map((line) => line.trim().split(/\s+/));
    const group = rows.find(([pid]) => Number(pid) === pane.shell_pid)?.[2];
    return rows
      .filter((row) => row[1] === group)
      .map(([pid, , , ...argv]) => ({
        pid: Number(pid),
        name: basename(argv[0]),
        argv0: argv[0],
        cmdline: argv.join(" "),
      }));
  }

  /** Brings the record up to date with what runs in the pane. */
  function observe(pane) {
    pane.processes = foregroundOf(pane);
    pane.agent ??= KINDS.find((kind) => pane.processes.some(({ name }) => name === kind));

    if (pane.processes.every(({ pid }) => pid === pane.shell_pid)) {
      Object.assign(pane, { agent: undefined, name: undefined, agent_session: undefined });
      pane.agent_status = "unknown";
    } else if (pane.agent === "pi" && existsSync(reportOf(pane))) {
      Object.assign(pane, JSON.parse(readFileSync(reportOf(pane), "utf8")));
    }
  }

  function start(pane, argv) {
    const isPi = pane.agent === "pi";
    const isReady = () =>
      isPi ? existsSync(reportOf(pane)) : foregroundOf(pane).some(({ pid }) => pid !== pane.shell_pid);

    rmSync(reportOf(pane), { force: true });
    type(pane, [...argv, ...(isPi ? ["--extension", PI_INTEGRATION] : [])].map(quoted).join(" "));

    for (const giveUpAt = Date.now() + START_PATIENCE_MS; !isReady(); pause(50)) {
      if (Date.now() > giveUpAt) throw new HerdrError("agent_not_ready", `${pane.name} did not start`);
    }
    observe(pane);
  }

  const read = (pane) => tmux("capture-pane", "-pet", pane.tmux_pane);
  return { open, type, observe, start, read, close: (pane) => tmux("kill-pane", "-t", pane.tmux_pane) };
}
