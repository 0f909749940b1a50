import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Disc } from "./layout.ts";

const PADDING = 36;
const CLOSEST_FIT = 2.4;
const STEP = 80;

export type Camera = ReturnType<typeof mountCamera>;

/** Drag, wheel and pinch on the canvas, and the same moves for keys and buttons. */
export function mountCamera(canvas: HTMLCanvasElement, onMove: () => void) {
  const surface = select(canvas);
  const behaviour = zoom<HTMLCanvasElement, unknown>().scaleExtent([0.01, 12]).clickDistance(4);
  surface.call(behaviour.on("zoom", onMove));

  const view = () => zoomTransform(canvas);

  return {
    view,
    zoomBy: (factor: number): void => behaviour.scaleBy(surface, factor),
    panBy: (right: number, down: number): void =>
      behaviour.translateBy(surface, (-right * STEP) / view().k, (-down * STEP) / view().k),

    fit(discs: Disc[]): void {
      if (discs.length === 0) return;

      const [across, down] = [spanOf(discs, "x"), spanOf(discs, "y")];
      const { clientWidth: width, clientHeight: height } = canvas;
      const scale = Math.min(
        CLOSEST_FIT,
        (width - PADDING) / across.size,
        (height - 2 * PADDING) / down.size,
      );
      const centred = zoomIdentity.translate(width / 2, height / 2).scale(scale);
      behaviour.transform(surface, centred.translate(-across.middle, -down.middle));
    },
  };
}

function spanOf(discs: Disc[], axis: "x" | "y"): { size: number; middle: number } {
  const from = Math.min(...discs.map((disc) => disc[axis] - disc.r));
  const to = Math.max(...discs.map((disc) => disc[axis] + disc.r));
  return { size: to - from, middle: (from + to) / 2 };
}
