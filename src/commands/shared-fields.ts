import { field } from "./call/fields.ts";

export const threadField = field.positional("The thread's id");
export const senderField = field.actor("The seat that writes", { required: true });
export const labelField = field.text("Words for the message's id, so nothing secret; by default its kind");

export const wakeField = field.choice("Whether the host tells it of mail, or it watches its queue itself", [
  "host",
  "native",
]);

export const queueField = field.text("Hand jobs to this PostgreSQL queue's workers; or set DESKMOOT_QUEUE", {
  placeholder: "URL",
});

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
