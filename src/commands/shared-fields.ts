import { field } from "./call/fields.ts";

export const threadField = field.positional("The thread's id");
export const senderField = field.actor("The seat that writes", { required: true });
export const labelField = field.text(
  "Words that go into the message's id, so keep secrets out of them; by default the kind of message",
);

export const wakeField = field.choice(
  "How the seat learns of mail: host has tmux or Herdr tell its pane, and native means that its agent watches for mail itself",
  ["host", "native"],
);

export const queueField = field.text(
  "Hand the jobs to the workers of this PostgreSQL queue; by default DESKMOOT_QUEUE",
  {
    placeholder: "URL",
  },
);

/** Where an interactive agent is opened. */
export const placeFields = {
  application: field.text("The host of the pane: tmux or herdr", { placeholder: "HOST" }),
  session: field.text("The tmux or Herdr session", { placeholder: "NAME" }),
  socket: field.text("The socket of the tmux server", { placeholder: "PATH" }),
  dryRun: field.flag("Print the agent's command, and start nothing"),
};

interface PaneChoice {
  application?: string;
  session?: string;
  socket?: string;
}

export function namesPane({ application, session, socket }: PaneChoice): boolean {
  return [application, session, socket].some((given) => given !== undefined);
}
