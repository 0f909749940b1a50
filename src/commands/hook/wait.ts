import { randomUUID } from "node:crypto";
import { queueArrivals } from "../../desk/mail/arrivals.ts";
import { readUnread, watchQueue } from "../../desk/mail/inbox.ts";
import { claimWake, waiterFile } from "../../features/live-seats/notices.ts";
import { WAKE_STATUS } from "../../features/live-seats/wiring/wiring.ts";
import { isAlive } from "../../process/table.ts";
import { readIfThere } from "../../store/files.ts";
import { writeWhole } from "../../store/write.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { whenSeated } from "./seated.ts";

export default defineCommand({
  input: { agentPid: field.integer("End when this process does", { min: 1, required: true }) },
  examples: ["deskmoot hook wait --agent-pid 4242"],
  details:
    `For a hook that can wake an idle agent. Waits for mail to ATDD_WORKFLOW_SEAT, says so and exits ${WAKE_STATUS}. ` +
    "The mail stays pending. It wakes an agent once for a message and never for a receipt, and a newer " +
    "wait for the same seat ends this one.",

  stream: ({ agentPid }, context) =>
    whenSeated<{ notice: string }>(context, async function* ({ desk, address }) {
      const waiter = waiterFile(desk, address);
      const token = randomUUID();
      writeWhole(waiter, token);

      const watch = watchQueue(desk, address);
      try {
        while (isAlive(agentPid) && readIfThere(waiter) === token) {
          queueArrivals(desk, { force: false });
          if (claimWake(desk, address, agentPid, readUnread(desk, address).rows)) {
            return yield {
              notice: `Deskmoot has mail for ${address}. If it is not shown here: deskmoot inbox`,
            };
          }
          await watch.changed(Number.POSITIVE_INFINITY);
        }
      } finally {
        watch.close();
      }
    }),

  text: ({ notice }) => `${notice}\n`,
  exitStatus: () => WAKE_STATUS,
});
