import { openSession } from "../../features/live-seats/projection/apply.ts";
import { projectionStatus, STATUS_SCHEMA, surveyDesk } from "../../features/live-seats/projection/desk.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { chooseHost, hostFields, noSession } from "./choice.ts";

export default defineCommand({
  input: hostFields,
  details:
    "Prints JSON and changes nothing. `unprojected` lists the seats that can have no pane, and `stale_workspaces` what apply would close or keep. " +
    "It counts the seats that should have a pane (desired), those whose workspace exists (present), and " +
    "those whose labels are all right (topology_compliant).",
  examples: [
    "deskmoot multiplexer status herdr --session forge",
    "deskmoot multiplexer status tmux --session forge",
  ],

  async run(input, context) {
    const choice = chooseHost(input, context);
    const desk = await context.desk();
    const host = openSession(desk, choice);
    const head = { schema: STATUS_SCHEMA, application: choice.application, session: host?.session ?? null };
    if (!host) return head;

    const survey = await surveyDesk(desk, host);
    warnOfFaults(context, survey.facts.faults);
    return { ...head, ...projectionStatus(survey) };
  },

  text: (status) =>
    status.session === null ? noSession(status.application) : JSON.stringify(status, null, 2),
});
