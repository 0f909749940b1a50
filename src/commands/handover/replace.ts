import { resolve } from "node:path";
import { realPath } from "../../base/paths.ts";
import { adoptionCommand } from "../../integrations/pi/launch-origin.ts";
import { requestReplacement } from "../../integrations/pi/replacement.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    address: field.positional("The project's main seat"),
    supersedeConsumed: field.flag("Archive the last request, whose successor has taken over"),
    handover: field.text("The seat's recorded handover", { required: true, placeholder: "ID" }),
    authorization: field.text("The operator's unspent authorization", { required: true, placeholder: "ID" }),
    takeoverTask: field.text("The seat's one ready task of its own", { required: true, placeholder: "ID" }),
    sourcePiSession: field.text("The Pi session that leaves", { required: true, placeholder: "ID" }),
    sourcePiSessionPath: field.text("Its transcript", { required: true, placeholder: "JSONL" }),
    sourceHerdrSession: field.text("Its Herdr session", { required: true, placeholder: "NAME" }),
    sourcePane: field.text("Its pane", { required: true, placeholder: "ID" }),
    herdrSession: field.text("The successor's Herdr session: the same", {
      required: true,
      placeholder: "NAME",
    }),
    targetPane: field.text("The successor's pane: the same", { required: true, placeholder: "ID" }),
    targetCwd: field.text("The project's primary checkout", { required: true, placeholder: "PATH" }),
  },
  details:
    "Writes a request and nothing else. The source Pi leaves at the end of its turn, and the launch that this " +
    "command prints starts its successor.",
  examples: [
    "deskmoot handover replace main@shop --handover H-1 --authorization A-main-1 --takeover-task takeover " +
      "--source-pi-session 0199 --source-pi-session-path old_0199.jsonl --source-herdr-session forge " +
      "--source-pane w1:p1 --herdr-session forge --target-pane w1:p1 --target-cwd /srv/shop",
  ],

  async run(input, context) {
    const desk = await context.desk();
    const { handover, authorization, takeoverTask: task, supersedeConsumed } = input;
    const source = {
      pi_session: input.sourcePiSession,
      pi_session_path: resolve(context.cwd, input.sourcePiSessionPath),
      herdr_session: input.sourceHerdrSession,
      pane: input.sourcePane,
    };
    const cwd = realPath(resolve(context.cwd, input.targetCwd));
    const target = { herdr_session: input.herdrSession, pane: input.targetPane, cwd };

    const wish = { handover, authorization, task, supersedeConsumed, source, target, env: context.env };
    return requestReplacement(desk, actingAs(desk, input.address, context), wish);
  },

  text: (request) =>
    `${request.seat}  replacement requested  handover ${request.handover.id}\n` +
    `When its Pi has left: ${adoptionCommand(request)}`,
});
