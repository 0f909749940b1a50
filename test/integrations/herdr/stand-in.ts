import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { inject } from "vitest";
import { installed } from "../../agents/setup.ts";
import { privateTmux } from "../../support/tmux.ts";
import { serve } from "./stand-in/server.mjs";
import { changeState, emptySession, lookUp, readState, writeState } from "./stand-in/state.mjs";

/**
 * Puts a `herdr` on the world's PATH that answers as Herdr 0.8.2's API schema says. Only the named sessions
 * run; where a method takes none, it means the first. Panes are mere records until `realPanes()`.
 */
export function herdrStandIn(world, { sessions = ["forge"] } = {}) {
  const folder = join(world.root, "herdr");
  const log = join(folder, "calls.jsonl");
  const [first] = sessions;

  function install(name, argv) {
    writeFileSync(join(world.bin, name), `#!/bin/sh\nexec ${quote(argv)} "$@"\n`, { mode: 0o755 });
  }

  mkdirSync(folder);
  writeFileSync(log, "");
  writeState(folder, {
    sessions: Object.fromEntries(sessions.map((name) => [name, emptySession()])),
    faults: {},
  });
  install("herdr", [process.execPath, inject("herdr"), folder]);

  const change = (edit) => changeState(folder, edit);
  const state = (session = first) => readState(folder).sessions[session];
  const pane = (id, session = first) => lookUp(state(session), "pane", id);
  const run = (args, session = first) => serve(folder, session, args);
  const setPane = (id, fields, session = first) =>
    change((all) => Object.assign(lookUp(all.sessions[session], "pane", id), fields));

  return {
    session: first,
    /** `{workspaces, tabs, panes, focused?}`. A pane has `typed`, `env` and, once started, `argv`. */
    state,
    pane,
    /** Edits `{sessions, faults}` in place. */
    change,
    /** Sets `agent`, `name`, `agent_status`, `agent_session: {value}`, `processes: [{pid, name}]`, `cwd`… */
    setPane,
    /** Carries out a Herdr command in this process, unlogged, and gives its `result`. */
    run,

    /** Opens a workspace and gives the id of its pane. `fields` are those of `setPane`. */
    addPane({ cwd = world.home, label = "work", env = {}, session = first, ...fields } = {}) {
      const variables = Object.entries(env).flatMap((pair) => ["--env", pair.join("=")]);
      const flags = ["--cwd", cwd, "--label", label, "--no-focus", ...variables];
      const id = run(["workspace", "create", ...flags], session).root_pane.pane_id;
      setPane(id, fields, session);
      return id;
    },

    /** The arguments of each call so far, `--session` included. */
    calls: () => world.read(log).split("\n").filter(Boolean).map(JSON.parse),
    forgetCalls: () => writeFileSync(log, ""),

    /** Makes a command ("agent prompt", or "*") fail: an error code, "hang" or "garbage". No fault mends it. */
    fail: (command, fault) => change((all) => Object.assign(all.faults, { [command]: fault })),

    /** The variables that a command run inside the pane would have. */
    inside: (id, session = first) => ({
      HERDR_ENV: "1",
      HERDR_PANE_ID: id,
      ...(session === "default" ? {} : { HERDR_SESSION: session }),
    }),

    /**
     * Backs panes with shells in a private tmux, and puts the real Pi on the PATH as `pi`. Call it after
     * `realAgent` and before the first pane: the shells get the world's environment as it is now.
     */
    realPanes() {
      const tmux = privateTmux(world, "herdr-tmux");
      install("pi", [installed("node/bin/node"), installed(".bin/pi")]);
      change((all) => Object.assign(all, { tmux: { socket: tmux.socket, env: world.env } }));

      return {
        screen: (id, session) => tmux.screen(pane(id, session).tmux_pane),
        shows: (id, wanted, session) => tmux.shows(pane(id, session).tmux_pane, wanted),
      };
    },
  };
}
