import { resolve } from "node:path";
import { realPath } from "../../../base/paths.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { requireActiveSeat } from "../../../desk/seats/seat.ts";
import { issueAuthorization } from "../../../integrations/pi/authorization.ts";
import { actingAs } from "../../call/actor.ts";
import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";

export default defineCommand({
  input: {
    id: field.positional("A new id, such as A-main-1"),
    by: field.actor("Who authorizes; only operator@desk may", { required: true }),
    seat: field.text("The seat that adopts the session", { required: true, placeholder: "ADDRESS" }),
    piSession: field.text("The id of the Pi session", { required: true, placeholder: "ID" }),
    piSessionPath: field.text("Its transcript", { required: true, placeholder: "JSONL" }),
    sourceHerdrSession: field.text("The Herdr session that it runs in", {
      required: true,
      placeholder: "NAME",
    }),
    sourcePane: field.text("The pane that it runs in", { required: true, placeholder: "ID" }),
    targetHerdrSession: field.text("The Herdr session of the launch", {
      required: true,
      placeholder: "NAME",
    }),
    targetPane: field.text("The pane of the launch", { required: true, placeholder: "ID" }),
    targetCwd: field.text("The seat's worktree", { required: true, placeholder: "PATH" }),
  },
  details: "An authorization is never changed, fits only these very values, and is spent by one launch.",
  examples: [
    "deskmoot pi runtime authorize-adoption A-main-1 --by operator@desk --seat main@shop --pi-session 0199 " +
      "--pi-session-path old_0199.jsonl --source-herdr-session forge --source-pane w1:p1 " +
      "--target-herdr-session forge --target-pane w1:p1 --target-cwd /srv/shop",
  ],

  async run(input, context) {
    const desk = await context.desk();
    const cwd = realPath(resolve(context.cwd, input.targetCwd));

    return issueAuthorization(desk, input.id, actingAs(desk, input.by, context), {
      seat: requireActiveSeat(desk, resolveAddress(desk, input.seat)).address,
      pi_session: input.piSession,
      pi_session_path: resolve(context.cwd, input.piSessionPath),
      source: { herdr_session: input.sourceHerdrSession, pane: input.sourcePane },
      target: { herdr_session: input.targetHerdrSession, pane: input.targetPane, cwd },
    });
  },

  text: ({ id, seat, pi_session }) => `${id}  authorized  ${seat}  session ${pi_session}`,
});
