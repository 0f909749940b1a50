import { select } from "d3-selection";
import { type ZoomTransform, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { Maximize, Minus, Plus } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { formatDuration } from "../../parts/format.tsx";
import { hasReturned } from "../../parts/scroll.ts";
import { linkTo } from "../../parts/url.ts";
import {
  type Disc,
  type Filter,
  hubLink,
  type MapPoint,
  type PlacedHub,
  type Target,
  targetAt,
} from "./layout.ts";
import { StateMark, Tally } from "./marks.tsx";
import { type Palette, paint, readPalette } from "./paint.ts";

const PADDING = 36;
const CLOSEST_FIT = 2.4;
const STEP = 80;

type Camera = ReturnType<typeof mountCamera>;

/** Drag, wheel and pinch on the canvas, and the same moves for keys and buttons. */
function mountCamera(canvas: HTMLCanvasElement, onMove: () => void) {
  const surface = select(canvas);
  const behaviour = zoom<HTMLCanvasElement, unknown>().scaleExtent([0.01, 12]).clickDistance(4);
  surface.call(behaviour.on("zoom", onMove));

  const view = () => zoomTransform(canvas);

  return {
    view,
    show: (earlier: ZoomTransform): void => behaviour.transform(surface, earlier),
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

const KINDS = { workflow: "Workflow", run: "Run without a label", board: "Jobs for workers" };

/** `at` is the pointer, in fractions of the map. The card opens towards the middle, so it stays inside. */
function Details({ target: { place, star }, at }: { target: Target; at: MapPoint }) {
  const { hub } = place;
  const job = star?.job;
  const position = {
    left: `${at.x * 100}%`,
    top: `${at.y * 100}%`,
    translate: `${-at.x * 100}% ${at.y > 0.5 ? "calc(-100% - 18px)" : "18px"}`,
  };

  return (
    <div class="card galaxy-details" role="tooltip" style={position}>
      <span class="muted small">{job ? hub.name : KINDS[hub.kind]}</span>
      <strong>{job?.name ?? hub.name}</strong>
      {job ? (
        <span>
          <StateMark state={job.state} />{" "}
          {[job.state, job.agent, job.ms && formatDuration(job.ms)].filter(Boolean).join(" · ")}
        </span>
      ) : (
        <Tally jobs={hub.jobs} />
      )}
      {job?.outcome && <span class="muted">{job.outcome}</span>}
    </div>
  );
}

const ZOOM_STEP = 1.5;

/** The view in which the map was last left, for Back. */
let left: { focus: string; view: ZoomTransform } | undefined;

interface Props {
  sky: PlacedHub[];
  passes: Filter;
  /** The key of the hub to fill the map with. */
  focus: string;
}

export function GalaxyMap({ sky, passes, focus }: Props) {
  const { route } = useLocation();
  const returnTo = useRef(hasReturned() ? left : undefined);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [camera, setCamera] = useState<Camera>();
  const [palette, setPalette] = useState<Palette>();
  const [pointer, setPointer] = useState<MapPoint>();
  const [, redraw] = useState({});

  function find({ x, y }: MapPoint): Target | undefined {
    const view = camera?.view();
    return view && targetAt(sky, { x: view.invertX(x), y: view.invertY(y) }, view.k, passes);
  }
  const target = pointer && find(pointer);
  const { clientWidth: width = 1, clientHeight: height = 1 } = canvas.current ?? {};

  useLayoutEffect(() => {
    const element = canvas.current;
    if (!element) return;

    setCamera(mountCamera(element, () => redraw({})));
    const resizes = new ResizeObserver(() => redraw({}));
    resizes.observe(element);
    const stopWatching = watchTheme(() => setPalette(readPalette(element)));
    return () => {
      resizes.disconnect();
      stopWatching();
    };
  }, []);

  // Not on a change of the sky: a live update leaves the view where the person put it.
  useLayoutEffect(() => {
    if (!camera) return;

    const focused = sky.filter(({ key }) => key === focus);
    if (returnTo.current?.focus === focus) camera.show(returnTo.current.view);
    else camera.fit(focused.length > 0 ? focused : sky);
    returnTo.current = undefined;

    return () => {
      left = { focus, view: camera.view() };
    };
  }, [camera, focus]);

  useEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (!pen || !camera || !palette) return;

    Object.assign(pen.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    pen.scale(devicePixelRatio, devicePixelRatio);
    paint(pen, { sky, passes, target, view: camera.view(), palette, width, height });
  }, [sky, passes, target?.place, target?.star, camera?.view(), palette, width, height]);

  const keys: Record<string, () => void> = {
    ArrowLeft: () => camera?.panBy(-1, 0),
    ArrowRight: () => camera?.panBy(1, 0),
    ArrowUp: () => camera?.panBy(0, -1),
    ArrowDown: () => camera?.panBy(0, 1),
    "+": () => camera?.zoomBy(ZOOM_STEP),
    "=": () => camera?.zoomBy(ZOOM_STEP),
    "-": () => camera?.zoomBy(1 / ZOOM_STEP),
    "0": () => camera?.fit(sky),
  };

  function press(event: KeyboardEvent): void {
    const move = keys[event.key];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move();
  }

  function open(event: MouseEvent): void {
    // A click's position is rounded, and from afar a pixel holds several jobs: it opens the one that is named.
    const found = target ?? find({ x: event.offsetX, y: event.offsetY });
    if (!found) return;

    const link = found.star ? linkTo.job(found.star.job.id) : hubLink(found.place.hub);
    if (event.ctrlKey || event.metaKey) window.open(link);
    else route(link);
  }

  return (
    <div class="card galaxy-map">
      <canvas
        ref={canvas}
        class={target ? "pointing" : ""}
        tabIndex={0}
        role="img"
        aria-label="Map of the jobs. Arrow keys pan, plus and minus zoom, 0 shows all. The list of hubs holds the same jobs."
        onKeyDown={press}
        onClick={open}
        onPointerMove={({ offsetX: x, offsetY: y, buttons }) => setPointer(buttons ? undefined : { x, y })}
        onPointerLeave={() => setPointer(undefined)}
      />
      {target && <Details target={target} at={{ x: pointer.x / width, y: pointer.y / height }} />}
      <div class="galaxy-controls">
        <button type="button" class="button" aria-label="Zoom in" onClick={keys["+"]}>
          <Plus size={14} />
        </button>
        <button type="button" class="button" aria-label="Zoom out" onClick={keys["-"]}>
          <Minus size={14} />
        </button>
        <button type="button" class="button" aria-label="Show all" onClick={keys["0"]}>
          <Maximize size={14} />
        </button>
      </div>
      <p class="galaxy-help muted small">Drag or arrows to pan · scroll or + − to zoom · click to open</p>
    </div>
  );
}

/** Calls `apply` now, and whenever the system's or the chosen theme changes. */
function watchTheme(apply: () => void): () => void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choice = new MutationObserver(apply);
  system.addEventListener("change", apply);
  choice.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  apply();

  return () => {
    system.removeEventListener("change", apply);
    choice.disconnect();
  };
}
