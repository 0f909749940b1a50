import { createLogUpdate } from "log-update";
import { createView, type View } from "../../base/view.ts";
import type { ProgressStep } from "../../engine/context.ts";
import type { Channel } from "./output.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const MOST_STEPS = 12;
const USUAL_ROWS = 24;
const SHARE_OF_SCREEN = 0.7;

export interface LiveArea {
  clear(): void;
  close(): void;
}

/** Keeps drawing `steps`, as they change, at the foot of the terminal. */
export function openLiveArea(terminal: Channel, steps: ReadonlyMap<string, ProgressStep>): LiveArea {
  // A hidden cursor would stay hidden after `kill -9`.
  const redraw = createLogUpdate(terminal.stream, { showCursor: true });

  function draw(): void {
    if (terminal.closed) return;
    if (steps.size === 0) {
      redraw.clear();
      return;
    }

    const view = createView(terminal.width);
    const shown = [...steps.values()].slice(0, MOST_STEPS);
    // What is taller than the screen cannot be taken off it again.
    const rows = Math.floor((terminal.stream.rows || USUAL_ROWS) * SHARE_OF_SCREEN);
    const lines = treeLines(shown, view, Math.floor(rows / shown.length) - 1);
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

/** The steps that lie directly at this depth, and then each group with its own beneath it. `room` is for each agent's last steps. */
export function treeLines(steps: ProgressStep[], view: View, room = 0, depth = 0): string[] {
  const spinner = view.cyan(SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length));
  const here = steps.filter(({ under }) => !under?.[depth]);
  const groups = new Map(
    steps.flatMap(({ under }) => under?.[depth] ?? []).map((group) => [group.key, group]),
  );

  return [
    ...here.flatMap((step) => {
      const recent = room > 0 ? (step.recent?.() ?? []).slice(-room) : [];
      const detail = recent.includes(step.detail ?? "") ? undefined : step.detail;
      const indent = "  ".repeat(depth + 2);
      return [
        stepLine({ ...step, detail }, spinner, depth, view),
        ...recent.map((line) => indent + view.dim(view.oneLine(line, view.width - 1 - indent.length))),
      ];
    }),
    ...[...groups].flatMap(([key, group]) => {
      const members = steps.filter(({ under }) => under?.[depth]?.key === key);
      return [stepLine(group, view.dim("▾"), depth, view), ...treeLines(members, view, room, depth + 1)];
    }),
  ];
}

function stepLine(step: ProgressStep, mark: string, depth: number, view: View): string {
  const indent = "  ".repeat(depth);
  const elapsed = view.duration(Date.now() - step.startedAt);
  const room = view.width - 3 - indent.length;

  const line = view.oneLine([step.label, elapsed, step.detail].filter(Boolean).join(" · "), room);
  const labelEnd = view.oneLine(step.label).length;
  return `${indent}${mark} ${line.slice(0, labelEnd)}${view.dim(line.slice(labelEnd))}`;
}
