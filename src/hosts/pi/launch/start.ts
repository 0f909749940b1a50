import { setTimeout as sleep } from "node:timers/promises";
import { realPath } from "../../../store/paths.ts";
import { Refusal } from "../../../store/refusal.ts";
import { SERVICE_KEYS } from "../../../store/service-keys.ts";
import type { Herdr } from "../../herdr/client.ts";
import { transcriptOf } from "../occupant.ts";
import { agentName, type Expected, launchFault, shellLine } from "./rules.ts";

const VERIFY_MS = 10_000;

interface Start extends Omit<Expected, "name"> {
  root: string;
  address: string;
  cwd: string;
  args: string[];
}

/** Starts Pi in a pane that is at its shell, and gives the path of its transcript once Herdr shows it. */
export async function startPi(herdr: Herdr, start: Start): Promise<string> {
  const { root, address, cwd, args, pane, session } = start;
  const [{ cwd: paneCwd }, agents] = await Promise.all([herdr.getPane(pane), herdr.listAgents()]);
  const name = agentName(
    address,
    agents.map((agent) => agent.name),
  );

  const variables = {
    ATDD_WORKFLOW_ROOT: root,
    ATDD_WORKFLOW_SEAT: address,
    ATDD_FLOW_PI_SESSION: session.id,
    ATDD_FLOW_HERDR_SESSION: herdr.session,
    ATDD_FLOW_HERDR_PANE: pane,
    // Emptied, since fish has no `unset`.
    ...Object.fromEntries(SERVICE_KEYS.map((variable) => [variable, ""])),
  };
  const isInPlace = paneCwd !== undefined && realPath(paneCwd) === realPath(cwd);
  await herdr.runInPane(pane, shellLine(variables, isInPlace ? undefined : cwd));
  await herdr.startAgent({ name, kind: "pi", pane, args });

  return verify(herdr, { name, pane, session });
}

async function verify(herdr: Herdr, expected: Expected): Promise<string> {
  const { pane } = expected;

  for (const deadline = Date.now() + VERIFY_MS; ; await sleep(200)) {
    const [agent, processes] = await Promise.all([herdr.findAgent(pane), herdr.processInfo(pane)]);
    const fault = launchFault(expected, agent, processes);
    const transcript = agent && transcriptOf(agent);
    if (!fault && transcript) return transcript;
    if (agent && Date.now() < deadline) continue;

    throw new Refusal("launch-unverified", `The Pi in pane ${pane} was not bound: ${fault}.`, {
      hint: "Look at the pane, end what runs there, and repeat the command. A new session needs Pi 0.76 or later.",
    });
  }
}
