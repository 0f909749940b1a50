import { HerdrError, lookUp } from "./state.mjs";
import { agentView, processView } from "./views.mjs";

const AGENT_NAME = /^[a-z][a-z0-9_-]{0,31}$/;

function agentAt(session, target) {
  const pane = session.panes.find((each) => each.agent && [each.pane_id, each.name].includes(target));
  if (!pane) throw new HerdrError("agent_not_found", `no agent ${target}`);
  return pane;
}

function type({ terminals }, pane, text) {
  pane.typed.push(text);
  terminals?.type(pane, text);
}

/** What Pi's integration would report for these arguments. */
function sessionImpliedBy(args, folder) {
  const after = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
  const id = after("--session-id");
  const value = after("--session") ?? (id && `${folder}/2026-01-01T00-00-00-000Z_${id}.jsonl`);
  return value && { kind: "path", value };
}

function startAgent({ session, terminals, flags, rest, folder }, name) {
  if (!AGENT_NAME.test(name)) throw new HerdrError("invalid_agent_name", `${name} cannot name an agent`);
  if (session.panes.some((each) => each.agent && each.name === name)) {
    throw new HerdrError("agent_name_taken", `an agent is already called ${name}`);
  }

  const pane = lookUp(session, "pane", flags.pane);
  const atShell = processView(pane).foreground_processes.every(({ pid }) => pid === pane.shell_pid);
  if (pane.agent || !atShell) throw new HerdrError("agent_pane_busy", `${pane.pane_id} is not at its shell`);

  const argv = [flags.kind, ...rest];
  Object.assign(pane, { agent: flags.kind, name, argv, agent_status: "idle", processes: undefined });
  if (terminals) terminals.start(pane, argv);
  else pane.agent_session = sessionImpliedBy(rest, folder);
  return { type: "agent_started", agent: agentView(pane), argv };
}

function promptAgent(call, target, text) {
  const pane = agentAt(call.session, target);
  if (pane.agent_status === "blocked") throw new HerdrError("agent_blocked", `${target} waits for a person`);

  type(call, pane, text);
  return { type: "agent_prompted", agent: agentView(pane) };
}

export const AGENT_COMMANDS = {
  "pane process-info": ({ session, flags }) => ({
    type: "pane_process_info",
    process_info: processView(lookUp(session, "pane", flags.pane)),
  }),
  "pane run": (call, id, text) => type(call, lookUp(call.session, "pane", id), text),
  "pane read": ({ session, terminals }, id) => {
    const pane = lookUp(session, "pane", id);
    return (terminals?.read(pane) ?? pane.screen ?? "").replaceAll("\n", "\r\n");
  },
  "agent start": startAgent,
  "agent get": ({ session }, target) => ({ type: "agent_info", agent: agentView(agentAt(session, target)) }),
  "agent list": ({ session }) => ({
    type: "agent_list",
    agents: session.panes.filter((pane) => pane.agent).map(agentView),
  }),
  "agent prompt": promptAgent,
};
