import { parseArgs } from "node:util";
import { AGENT_COMMANDS } from "./agents.mjs";
import { LAYOUT_COMMANDS } from "./layout.mjs";
import { changeState, HerdrError } from "./state.mjs";
import { tmuxTerminals } from "./terminals.mjs";

const COMMANDS = { ...LAYOUT_COMMANDS, ...AGENT_COMMANDS };
const TEXT = { type: "string" };
const OPTIONS = {
  ...{ cwd: TEXT, label: TEXT, workspace: TEXT, path: TEXT, pane: TEXT, kind: TEXT, source: TEXT },
  ansi: { type: "boolean" },
  env: { ...TEXT, multiple: true },
  "no-focus": { type: "boolean" },
};

/** Carries out one command line and gives its `result`. Wrong usage is any error but a HerdrError. */
export function serve(folder, sessionName, [noun, verb, ...args]) {
  const command = COMMANDS[`${noun} ${verb}`];
  if (!command) throw new Error(`unknown command: ${noun} ${verb}`);

  const takesText = ["run", "prompt", "rename"].includes(verb);
  const end = !takesText && args.includes("--") ? args.indexOf("--") : args.length;
  const { values: flags, positionals } = takesText
    ? { values: {}, positionals: args }
    : parseArgs({ args: args.slice(0, end), options: OPTIONS, allowPositionals: true });
  if (positionals.length !== command.length - 1) throw new Error(`wrong arguments for ${noun} ${verb}`);

  return changeState(folder, (state) => {
    const session = state.sessions[sessionName];
    if (!session) throw new HerdrError("server_not_running", `session ${sessionName} is not running`);

    const terminals = state.tmux && tmuxTerminals(state.tmux, folder, sessionName);
    for (const pane of session.panes) terminals?.observe(pane);
    return command({ session, terminals, flags, rest: args.slice(end + 1), folder }, ...positionals);
  });
}
