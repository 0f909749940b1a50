import { UsageError } from "../../base/refusal.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { requirePolicyMaker } from "../../desk/seats/roles.ts";
import { requireActiveSeat } from "../../desk/seats/seat.ts";
import { describeLaunch, requireTerminal, startAgent } from "../../features/live-seats/launch.ts";
import { choosePlace } from "../../features/live-seats/launch-pane.ts";
import { chooseAgent, planLaunch } from "../../features/live-seats/launch-plan.ts";
import { announceChoice } from "../../integrations/jev/agent-choice.ts";
import { defineCommand, EXIT } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";
import { namesPane, placeFields } from "../shared-fields.ts";

export default defineCommand({
  input: {
    address: field.positional("The seat"),
    agent: field.text("The agent (default: the seat's own, else Jev's choice or the strongest)", {
      placeholder: "NAME",
    }),
    here: field.flag("Start it in this terminal, in place of the seat's pane"),
    ...placeFields,
  },
  details:
    "Starts the agent's own interface in the seat's worktree, connected to the seat's tasks and mail, and " +
    "attaches the seat to its pane. It changes none of the agent's settings, and refuses while another " +
    "agent or a job is at work there.",
  examples: [
    "deskmoot seat launch driver.cart@shop --application tmux --session work",
    "deskmoot seat launch driver.cart@shop --agent claude --here",
  ],

  async run({ address, agent: name, here, dryRun, ...choice }, context) {
    requireFilled({ agent: name, ...choice });
    if (here && namesPane(choice)) {
      throw new UsageError("--here is this terminal, so it takes no --application, --session or --socket.");
    }

    const desk = await context.desk();
    requirePolicyMaker(desk, context.env);
    const seat = requireActiveSeat(desk, resolveAddress(desk, address));
    const { agent, choice: chosen } = await chooseAgent(desk, seat, name, context.env);
    const plan = { ...planLaunch(context, desk, seat, agent), choice: chosen };
    announceChoice(context, "Agent", chosen);
    if (dryRun) return describeLaunch(plan);

    const place = here ? undefined : await choosePlace(context, desk, seat, choice);
    if (!place) requireTerminal();
    return startAgent(context, desk, plan, place);
  },

  text({ seat, agent, command, application, pane, exit_status }, _view, { dryRun }) {
    if (dryRun) return command;
    return exit_status !== undefined
      ? `${seat}  ${agent} has ended`
      : `${seat}  ${agent}  ${application} ${pane}`;
  },
  exitStatus: ({ exit_status = 0 }) => (exit_status === 0 ? EXIT.done : EXIT.failed),
});
