import type { Decision, DecisionKind } from "../../../../features/status/decisions.ts";

interface Wording {
  button: string;
  tone?: "primary" | "danger";
  /** Names the text box of a decision that takes words. */
  box?: string;
  /**
   * `open` shows the box at once. `beside` acts on one click, and has a second button for the box.
   * Otherwise the button opens the box.
   */
  form?: "open" | "beside";
  /** For what cannot be undone. */
  confirm?(decision: Decision): string;
  done: string;
}

const RESUMED = "The run was taken up again.";
const landing = ({ saw, target }: Decision): string => `${saw.commit?.slice(0, 7)} on ${target}`;

export const WORDING: Record<DecisionKind, Wording> = {
  answer: { button: "Answer", tone: "primary", box: "Your answer", form: "open", done: RESUMED },
  "approve-plan": { button: "Approve the plan", tone: "primary", done: "The plan was approved." },
  "revise-plan": { button: "Revise the plan", box: "What should change", done: "It went back for revision." },
  "approve-stage": {
    button: "Approve",
    tone: "primary",
    box: "Instructions for the stage",
    form: "beside",
    done: "It was approved.",
  },
  retry: {
    button: "Retry",
    tone: "primary",
    box: "Instructions for the next try",
    form: "beside",
    done: RESUMED,
  },
  resume: { button: "Resume", tone: "primary", done: RESUMED },
  continue: { button: "Go on regardless", done: RESUMED },
  cancel: {
    button: "Cancel the run",
    tone: "danger",
    confirm: () => "Cancel this run? Its agents and checks are stopped, and the work so far is kept.",
    done: "The run was cancelled.",
  },
  steer: {
    button: "Send",
    tone: "primary",
    box: "Steer the driver",
    form: "open",
    done: "Sent. The driver hears it before the work is ready or lands.",
  },
  start: { button: "Run the task", tone: "primary", done: "The run was started." },
  "send-back": { button: "Run again", box: "Feedback for the driver, if any", done: "The run was started." },
  land: {
    button: "Land",
    tone: "primary",
    confirm: (decision) => `Land ${landing(decision)}?`,
    done: "The landing was started.",
  },
  accept: {
    button: "Accept and land",
    box: "Why it may land all the same",
    confirm: (decision) =>
      `Overrule the gate, and land ${landing(decision)}? Your reason stays with the task.`,
    done: "The landing was started.",
  },
  discard: {
    button: "Discard",
    tone: "danger",
    confirm: () => "Discard this task? Its run is stopped and its worktree removed. Its branch stays.",
    done: "The task was discarded.",
  },
  revert: {
    button: "Revert",
    tone: "danger",
    box: "What is wrong with it",
    confirm: (decision) =>
      `Revert ${landing(decision)}? The reverse is checked and lands, and the task reopens.`,
    done: "The revert was started.",
  },
  return: { button: "Return it to be unblocked", done: "The task is in progress again." },
  unblock: { button: "Unblock", tone: "primary", done: "The task is unblocked." },
  reply: { button: "Reply", tone: "primary", box: "The result", done: "The result is posted." },
};
