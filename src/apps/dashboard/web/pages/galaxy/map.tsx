import { Maximize, Minus, Plus } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { linkTo } from "../../links.ts";
import { type Camera, mountCamera } from "./camera.ts";
import { Details } from "./details.tsx";
import type { Point } from "./layout.ts";
import { paint } from "./paint.ts";
import { type Palette, readPalette } from "./palette.ts";
import { type Filter, hubLink, type PlacedHub, type Target, targetAt } from "./sky.ts";

const REACH_PIXELS = 12;
const ZOOM_STEP = 1.5;

interface Props {
  sky: PlacedHub[];
  passes: Filter;
  /** The key of the hub to fill the map with. */
  focus: string;
}

export function GalaxyMap({ sky, passes, focus }: Props) {
  const { route } = useLocation();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [camera, setCamera] = useState<Camera>();
  const [palette, setPalette] = useState<Palette>();
  const [pointer, setPointer] = useState<Point>();
  const [, redraw] = useState({});

  function find({ x, y }: Point): Target | undefined {
    const view = camera?.view();
    return (
      view &&
      targetAt(sky, { x: view.invertX(x), y: view.invertY(y) }, Math.max(7, REACH_PIXELS / view.k), passes)
    );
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
    const focused = sky.filter(({ key }) => key === focus);
    camera?.fit(focused.length > 0 ? focused : sky);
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
    const found = find({ x: event.offsetX, y: event.offsetY });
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
