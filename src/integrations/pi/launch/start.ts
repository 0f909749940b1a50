import { realPath } from "../../../base/paths.ts";
import { Refusal } from "../../../base/refusal.ts";
import { SERVICE_KEYS } from "../../../base/secrets/names.ts";
import { pollUntil } from "../../../features/live-seats/poll.ts";
import type { Herdr } from "../../herdr/client.ts";
import { transcriptOf } from "../in-pane.ts";
import { herdrAgentName, type ExpectedPi, launchFault, preparationLine } from "./rules.ts";

const VERIFY_PACE = { forMs: 10_000, everyMs: 200 };

interface Start extends Omit<ExpectedPi, "name"> {
  root: string;
  address: string;
  cwd: string;
  args: string[];
}

/** Starts Pi in a pane that is at its shell, and gives the path of its transcript once Herdr shows it. */
export async function startPi(herdr: Herdr, start: Start): Promise<string> {
  const { root, address, cwd, args, pane, session } = start;
  const [{ cwd: paneCwd }, agents] = await Promise.all([herdr.getPane(pane), herdr.listAgents()]);
  const name = herdrAgentName(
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
  await herdr.runInPane(pane, preparationLine(variables, isInPlace ? undefined : cwd));
  await herdr.startAgent({ name, kind: "pi", pane, args });

  return verify(herdr, { name, pane, session });
}

async function verify(herdr: Herdr, expected: ExpectedPi): Promise<string> {
  const { pane } = expected;

  async function look() {
    const [agent, processes] = await Promise.all([herdr.findAgent(pane), herdr.processInfo(pane)]);
    return { agent, fault: launchFault(expected, agent, processes) };
  }

  const { agent, fault } = await pollUntil(look, (seen) => !seen.agent || !seen.fault, VERIFY_PACE);
  const transcript = agent && transcriptOf(agent);
  if (!fault && transcript) return transcript;

  throw new Refusal("launch-unverified", `The Pi in pane ${pane} was not bound: ${fault}.`, {
    hint: "Look at the pane, end what runs there, and repeat the command. A new session needs Pi 0.76 or later.",
  });
}
