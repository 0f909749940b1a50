import { isAbsolute, resolve } from "node:path";
import { UsageError } from "../../base/refusal.ts";
import { RESUMABLE_RUNTIMES } from "../../desk/journal/handoff.ts";
import {
  addNote,
  type Handoff,
  LABEL_STATUSES,
  type NoteSpec,
  requireFitNote,
} from "../../desk/journal/note.ts";
import type { Context } from "../../engine/context.ts";
import { requireLabelled } from "../../features/workflows/labels/records.ts";
import { defineCommand } from "../call/command.ts";
import { field, type InputOf } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";

const input = {
  label: field.positional("The workflow's label"),
  body: field.longText("The note, of at most 10 KiB", { positional: true, required: true }),
  author: field.text("Who writes it; by default nobody is named", { placeholder: "NAME" }),
  status: field.text(`The workflow's status: ${LABEL_STATUSES.join(", ")}, or "" to unset it`),
  pane: field.text("The coordinator's pane"),
  session: field.text("The coordinator's agent session; a full UUID gives a resume command", {
    placeholder: "ID",
  }),
  workdir: field.text("The coordinator's folder", { placeholder: "DIR" }),
  runtime: field.choice("Whose session it is; claude unless detected", RESUMABLE_RUNTIMES),
  noAuto: field.flag("Do not ask Herdr or tmux for the pane, session and folder"),
  remember: field.flag("Also keep it as a memory for later prompts"),
  agent: field.text("With --remember: for this agent alone", { placeholder: "NAME" }),
  repo: field.text("With --remember: for this repository; by default the workflow's", { placeholder: "R" }),
  rememberStatus: field.flag(
    "With --remember: keep it even if it only reports progress, which soon goes stale",
  ),
};

type Input = InputOf<typeof input>;

export default defineCommand({
  input,
  examples: [
    'deskmoot workflow note team/release-42 "Canary passed." --author operator --status ready_to_merge',
    'deskmoot workflow note team/release-42 "The payment tests need Redis." --remember',
  ],
  details:
    "The text is stored verbatim. If --remember rejects it, as a secret, an instruction or a command, no note is written either.",

  async run(given, context) {
    const { label, body, author, remember, agent, repo, rememberStatus } = given;
    if (!remember && (agent !== undefined || repo !== undefined || rememberStatus)) {
      throw new UsageError("--agent, --repo and --remember-status need --remember.");
    }
    const status = statusOf(given.status);

    const desk = await context.desk({ orEmpty: true });
    const runs = requireLabelled(desk, label);
    const note: NoteSpec = {
      workflow: label,
      author,
      body,
      status,
      handoff: await handoffOf(given, context),
    };
    requireFitNote(note);
    if (!remember) return addNote(desk, note);

    requireFilled({ agent, repo });
    const { memoryScopeOf } = await import("../../features/workflows/labels/remember.ts");
    return addNote(desk, { ...note, remember: await memoryScopeOf(desk, given, runs, context) });
  },

  text({ id, workflow, remember }) {
    const noted = `Noted ${id} in ${workflow}`;
    if (!remember) return `${noted}.`;
    const { agent = "every agent", project = "every repository" } = remember;
    return `${noted}, and remembered it for ${agent} in ${project}.`;
  },
});

function statusOf(given: string | undefined): NoteSpec["status"] {
  if (given === undefined || given === "") return given;

  const status = LABEL_STATUSES.find((each) => each === given.toLowerCase());
  if (status) return status;
  throw new UsageError(`--status takes ${LABEL_STATUSES.join(", ")}, or "" to unset it.`);
}

async function handoffOf(given: Input, { cwd, env }: Context): Promise<Handoff | undefined> {
  const { pane, session, runtime } = given;
  const workdir = given.workdir && !isAbsolute(given.workdir) ? resolve(cwd, given.workdir) : given.workdir;
  const stated = Object.entries({ pane, session, workdir, runtime }).filter(
    ([, value]) => value !== undefined,
  );

  // A job inherits the variables of the pane that its run was started in, but does not sit there.
  const mayDetect = !given.noAuto && !env.DESKMOOT_JOB && [pane, session, workdir].includes(undefined);
  const found =
    mayDetect && (await (await import("../../features/live-seats/whereabouts.ts")).whereabouts(env));
  if (found) return { ...found, ...Object.fromEntries(stated), detected: true };
  return stated.length > 0 ? Object.fromEntries(stated) : undefined;
}
