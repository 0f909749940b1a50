import { sections } from "../../base/view.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { leadText } from "../../features/status/overview-text.ts";
import {
  awaitedSection,
  checkpointSection,
  seatSection,
  tasksSection,
  threadsSection,
} from "../../features/status/records-text.ts";
import { withConcernsOf } from "../../features/status/repository-concerns.ts";
import { readSeatStatus } from "../../features/status/seat-status.ts";
import { isOpenTask } from "../../features/status/task-summary.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    address: field.positional("The seat"),
    all: field.flag("Show every list in full, and add finished tasks"),
  },
  examples: ["deskmoot status seat driver.cart@shop"],

  async run({ address }, context) {
    const desk = await context.desk();
    const status = readSeatStatus(desk, resolveAddress(desk, address));
    return withConcernsOf(desk, status.tasks, status, context.env);
  },

  text(status, view, { all }) {
    const { handover } = status;
    return sections([
      leadText(status, view, all),
      seatSection(status, view),
      tasksSection("Tasks", all ? status.tasks : status.tasks.filter(isOpenTask), view),
      checkpointSection(status.checkpoint, view),
      handover ? `${view.bold("Handover:")} ${handover.handover_id}, ${handover.recorded_at}` : "",
      awaitedSection(status, view),
      threadsSection(status.threads, view),
    ]);
  },
});
