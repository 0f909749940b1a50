import { field } from "./call/fields.ts";

/** Where an interactive agent is opened. */
export const placeFields = {
  application: field.text("The host of the pane: tmux or herdr", { placeholder: "HOST" }),
  session: field.text("The tmux or Herdr session", { placeholder: "NAME" }),
  socket: field.text("The socket of the tmux server", { placeholder: "PATH" }),
  dryRun: field.flag("Print the agent's command, and start nothing"),
};

export interface PaneChoice {
  application?: string;
  session?: string;
  socket?: string;
}

export function namesPane({ application, session, socket }: PaneChoice): boolean {
  return [application, session, socket].some((given) => given !== undefined);
}
