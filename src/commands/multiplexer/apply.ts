import { openSession } from "../../features/live-seats/projection/apply.ts";
import { projectDesk, projectionStatus } from "../../features/live-seats/projection/desk.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { chooseHost, hostFields, noSession } from "./choice.ts";

export default defineCommand({
  input: hostFields,
  details:
    "Opens a workspace for each project, linked coordinator and active driver. It starts no agent and moves no focus. Stale workspaces are closed only with multiplexer.close_inactive in desk.yaml, and never while an agent there is working or blocked.",
  examples: [
    "deskmoot multiplexer apply herdr --session forge",
    "deskmoot multiplexer apply tmux --session forge",
  ],

  async run(input, context) {
    const { application } = input;
    const choice = chooseHost(input, context);
    const desk = await context.desk();
    const host = openSession(desk, choice);
    if (!host) return { application, session: null, changes: [], unprojected: [], stale_workspaces: [] };

    const { changes, ...survey } = await projectDesk(desk, host);
    warnOfFaults(context, survey.facts.faults);
    const { unprojected, stale_workspaces } = projectionStatus(survey);
    return { application, session: host.session, changes, unprojected, stale_workspaces };
  },

  text({ application, session, changes, unprojected, stale_workspaces }, view) {
    if (session === null) return noSession(application);

    const done = changes.map(({ action, kind, label }) => `${action}  ${kind}  ${label}`);
    const lines = [
      ...(done.length > 0 ? done : ["Nothing to change."]),
      ...unprojected.map(({ address, reason }) => `unprojected  ${address}: ${reason}`),
      ...stale_workspaces.flatMap(({ address, because }) => (because ? `kept  ${address}: ${because}` : [])),
    ];
    return lines.map((line) => view.oneLine(line)).join("\n");
  },
});
