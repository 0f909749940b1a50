import { resolve } from "node:path";
import { UsageError } from "../../../base/refusal.ts";
import { listEntries } from "../../../engine/agent-jobs/agents.ts";
import { inVacantSeat } from "../../../features/live-seats/vacancy.ts";
import { announceChoice, choiceForSeat } from "../../../integrations/jev/agent-choice.ts";
import { launchPi } from "../../../integrations/pi/launch.ts";
import { actingAs } from "../../call/actor.ts";
import { defineCommand } from "../../call/command.ts";
import { field } from "../../call/fields.ts";

export default defineCommand({
  input: {
    address: field.positional("A driver, a named coordinator, or a main seat with a replacement request"),
    herdrSession: field.text("The Herdr session to start it in", { required: true, placeholder: "NAME" }),
    pane: field.text("Refuse unless this is the seat's pane", { placeholder: "ID" }),
    resume: field.flag("Continue the session of the seat's last launch, in the same pane"),
    dryRun: field.flag("Check everything and print the plan, but change nothing"),
    adoptSession: field.text("The transcript of a Pi session to adopt", { placeholder: "JSONL" }),
    sourceHerdrSession: field.text("The Herdr session that it ran in", { placeholder: "NAME" }),
    sourcePane: field.text("The pane that it ran in, which must be vacant", { placeholder: "ID" }),
    authorization: field.text("The operator's authorization of the adoption", { placeholder: "ID" }),
  },
  details:
    "Gives the seat its pane, starts a Pi entry of models.yaml there (Jev's choice, else the strongest) with the extension, " +
    "and binds the seat only when Herdr shows that Pi. An adoption takes its four flags and --pane.",
  examples: [
    "deskmoot pi runtime launch driver.cart@shop --herdr-session forge",
    "deskmoot pi runtime launch driver.cart@shop --herdr-session forge --resume",
  ],

  async run({ address, herdrSession, pane, resume, dryRun, ...flags }, context) {
    const { adoptSession, sourceHerdrSession, sourcePane, authorization } = flags;
    const adopt =
      adoptSession && sourceHerdrSession && sourcePane && authorization && pane && !resume
        ? {
            transcript: resolve(context.cwd, adoptSession),
            herdrSession: sourceHerdrSession,
            pane: sourcePane,
            authorization,
          }
        : undefined;
    if (!adopt && Object.values(flags).some((value) => value !== undefined)) {
      throw new UsageError(
        "An adoption takes --adopt-session, --source-herdr-session, --source-pane, --authorization and --pane, and no --resume.",
        { hint: "deskmoot pi runtime launch --help" },
      );
    }

    const desk = await context.desk();
    const { env } = context;
    const own = actingAs(desk, address, context);
    return launchPi(desk, own, {
      herdrSession,
      pane,
      resume,
      adopt,
      dryRun,
      env,
      agents: listEntries(desk, env),
      inVacantSeat: (start) => inVacantSeat(desk, own, env, start),
      async chooseModel(ids, seat, tasks) {
        const choice = await choiceForSeat(desk, ids, seat, () => tasks, env);
        announceChoice(context, "Model", choice);

        const selection =
          choice.by === "jev"
            ? { result: "selected" as const, confidence: choice.confidence, model: choice.model }
            : { result: "fallback" as const, reason: choice.reason };
        return { id: choice.agent, selection };
      },
    });
  },

  text(launched, _view, { address }) {
    if (launched.dryRun) return JSON.stringify(launched, undefined, 2);

    const { candidate, herdrSession, pane, piSession } = launched;
    return `${address}  launched  ${candidate}  ${herdrSession} ${pane}  session ${piSession}`;
  },
});
