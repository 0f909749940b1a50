import { createLogUpdate } from "log-update";
import type { Step } from "../commands/context.ts";
import { createView, type View } from "../commands/view/view.ts";
import type { Channel } from "./output.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const MOST_STEPS = 12;

export interface LiveArea {
  clear(): void;
  close(): void;
}

/** Keeps drawing `steps`, as they change, at the foot of the terminal. */
export function openLiveArea(terminal: Channel, steps: ReadonlyMap<string, Step>): LiveArea {
  // A hidden cursor would stay hidden after `kill -9`.
  const redraw = createLogUpdate(terminal.stream, { showCursor: true });

  function draw(): void {
    if (terminal.closed) return;
    if (steps.size === 0) {
      redraw.clear();
      return;
    }

    const view = createView(terminal.width);
    const lines = [...steps.values()].slice(0, MOST_STEPS).map((step) => stepLine(step, view));
    if (steps.size > MOST_STEPS) lines.push(view.dim(`  and ${steps.size - MOST_STEPS} more`));
    redraw(terminal.safe(lines.join("\n")));
  }

  draw();
  const timer = setInterval(draw, FRAME_MS).unref();
  return {
    clear: redraw.clear,
    close(): void {
      clearInterval(timer);
      redraw.clear();
    },
  };
}

function stepLine(step: Step, view: View): string {
  const now = Date.now();
  const spinner = SPINNER.charAt(Math.floor(now / FRAME_MS) % SPINNER.length);
  const elapsed = view.duration(now - step.startedAt);

  const line = view.oneLine([step.label, elapsed, step.detail].filter(Boolean).join(" · "), view.width - 3);
  const labelEnd = view.oneLine(step.label).length;
  return `${view.cyan(spinner)} ${line.slice(0, labelEnd)}${view.dim(line.slice(labelEnd))}`;
}
