import type { ZoomTransform } from "d3-zoom";
import type { Star } from "../../../api/galaxy.ts";
import { inertText } from "../../inert.ts";
import { type Disc, type Filter, markScale, type PlacedHub, type Target } from "./layout.ts";
import { MARKS, type Mark, STATES } from "./marks.tsx";

const DIMMED = 0.12;
const MOST_SPOKES = 60;
const MOST_LABELS = 60;
const LONGEST_LABEL = 28;
/** Below this scale no shape can be made out, and a dot is cheaper. */
const SHAPES_FROM = 0.4;
const NAMES_FROM = 4;

interface Scene {
  sky: PlacedHub[];
  passes: Filter;
  target?: Target;
  view: ZoomTransform;
  palette: Palette;
  width: number;
  height: number;
}

type Pen = CanvasRenderingContext2D;

export function paint(pen: Pen, scene: Scene): void {
  const { sky, view, width, height, passes } = scene;
  const visible = sky
    .map((place) => ({
      place,
      disc: { x: view.applyX(place.x), y: view.applyY(place.y), r: place.r * view.k },
    }))
    .filter(({ disc: { x, y, r } }) => x + r > 0 && y + r > -30 && x - r < width && y - r < height)
    .map((each) => ({ ...each, lit: each.place.hub.jobs.some((job) => passes(job, each.place.hub)) }));

  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { textAlign: "center", textBaseline: "top", lineJoin: "round" });
  for (const { place, disc, lit } of visible) if (disc.r > 10) paintHub(pen, place, disc, lit, scene);
  // Those that glow come last, so that no neighbour covers them.
  for (const glowing of [false, true])
    for (const { place } of visible) paintStars(pen, place, glowing, scene);
  paintLabels(
    pen,
    visible.filter(({ lit }) => lit),
    scene,
  );
  paintTarget(pen, scene);
}

function paintHub(pen: Pen, { hub, stars }: PlacedHub, disc: Disc, lit: boolean, scene: Scene): void {
  const {
    view,
    palette: { colours },
  } = scene;
  const { x, y, r } = disc;
  const strength = lit ? 1 : DIMMED * 2;
  const urgent = STATES.find((state) => MARKS[state].glows && hub.jobs.some((job) => job.state === state));
  const colour = colours[urgent ? MARKS[urgent].tone : "accent"];

  pen.globalAlpha = (urgent ? 0.3 : 0.18) * strength;
  glow(pen, x, y, r * 1.45, colour);

  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1, globalAlpha: 0.28 * strength });
  ring(pen, disc);
  for (const star of stars.length <= MOST_SPOKES ? stars : []) {
    pen.moveTo(x, y);
    pen.lineTo(view.applyX(star.x), view.applyY(star.y));
  }
  pen.stroke();

  const core = Math.min(9 * view.k, 16);
  Object.assign(pen, { globalAlpha: strength, fillStyle: colours.surface, lineWidth: Math.min(2, core / 4) });
  ring(pen, { x, y, r: core });
  pen.fill();
  pen.stroke();
  if (hub.kind !== "workflow") return;

  pen.fillStyle = colour;
  ring(pen, { x, y, r: core * 0.55 });
  pen.fill();
}

function paintStars(pen: Pen, { hub, stars }: PlacedHub, glowing: boolean, scene: Scene): void {
  const { view, palette, passes, width, height } = scene;
  pen.font = `11px ${palette.font}`;

  for (const { job, x: worldX, y: worldY } of stars) {
    const { tone, glows = false } = MARKS[job.state];
    if (glows !== glowing) continue;

    const [x, y] = [view.applyX(worldX), view.applyY(worldY)];
    const size = SPRITE_SPAN * markScale(view.k, glows);
    if (x < -size || y < -size || x > width + size || y > height + size) continue;

    pen.globalAlpha = passes(job, hub) ? 1 : DIMMED;
    if (view.k < SHAPES_FROM && !glows) {
      const dot = Math.max(1.2, size / 3.2);
      pen.fillStyle = palette.colours[tone];
      pen.fillRect(x - dot / 2, y - dot / 2, dot, dot);
    } else pen.drawImage(palette.sprites[job.state], x - size / 2, y - size / 2, size, size);

    if (view.k < NAMES_FROM) continue;
    pen.fillStyle = palette.colours.muted;
    pen.fillText(labelOf(job.name, Math.floor(view.k * 3)), x, y + size / 4 + 2);
  }
}

/** The largest hubs are named first, and a name that would cover another is left to a closer look. */
function paintLabels(pen: Pen, hubs: { place: PlacedHub; disc: Disc }[], { palette, view }: Scene): void {
  const { colours, font } = palette;
  const taken: { x: number; y: number; half: number }[] = [];
  const largest = hubs.filter(({ disc }) => disc.r > 14).sort((a, b) => b.disc.r - a.disc.r);
  Object.assign(pen, { globalAlpha: 1, strokeStyle: colours.surface, lineWidth: 3 });

  for (const { place, disc } of largest.slice(0, MOST_LABELS)) {
    const isWorkflow = place.hub.kind === "workflow";
    const text = labelOf(place.hub.name, Math.min(LONGEST_LABEL, Math.max(14, Math.floor(disc.r / 2.4))));
    pen.font = `${isWorkflow ? "600 13px" : "12px"} ${font}`;
    // From afar, a name under its hub would lie on the next one.
    const below = view.k < SHAPES_FROM ? -7 : disc.r + 6;
    const box = { x: disc.x, y: disc.y + below, half: pen.measureText(text).width / 2 + 4 };
    if (taken.some(({ x, y, half }) => Math.abs(x - box.x) < half + box.half && Math.abs(y - box.y) < 16))
      continue;

    taken.push(box);
    pen.fillStyle = isWorkflow ? colours.text : colours.muted;
    pen.strokeText(text, box.x, box.y);
    pen.fillText(text, box.x, box.y);
  }
}

function paintTarget(pen: Pen, { target, view, palette }: Scene): void {
  if (!target) return;

  const { x, y } = target.star ?? target.place;
  const r = target.star ? 8 * markScale(view.k, true) + 2 : target.place.r * view.k;
  Object.assign(pen, { globalAlpha: 1, strokeStyle: palette.colours.text, lineWidth: 1.5 });
  ring(pen, { x: view.applyX(x), y: view.applyY(y), r });
  pen.stroke();
}

function ring(pen: Pen, { x, y, r }: Disc): void {
  pen.beginPath();
  pen.arc(x, y, r, 0, 2 * Math.PI);
}

function labelOf(name: string, longest: number): string {
  const letters = [...inertText(name)];
  return letters.length > longest
    ? `${letters
        .slice(0, longest - 1)
        .join("")
        .trimEnd()}…`
    : letters.join("");
}

const TOKENS = ["text", "muted", "surface", "accent", "good", "warn", "bad", "busy", "idle"] as const;
const SPRITE_PIXELS = 96;
/** A sprite's width in the units of a mark, with room for its glow. */
const SPRITE_SPAN = 24;

export interface Palette {
  colours: Record<(typeof TOKENS)[number], string>;
  font: string;
  /** Stamping a picture is several times faster than filling a path. */
  sprites: Record<Star["state"], HTMLCanvasElement>;
}

/** The theme's present colours. A canvas cannot read `light-dark()`, so the element resolves each. */
export function readPalette(element: HTMLElement): Palette {
  const resolved = TOKENS.map((token) => {
    element.style.color = `var(--${token})`;
    return [token, getComputedStyle(element).color];
  });
  const colours: Palette["colours"] = Object.fromEntries(resolved);
  const sprites = STATES.map((state) => [state, spriteOf(MARKS[state], colours[MARKS[state].tone])]);
  return { colours, font: getComputedStyle(element).fontFamily, sprites: Object.fromEntries(sprites) };
}

/** A round light of the colour, fading from its middle. */
function glow(pen: CanvasRenderingContext2D, x: number, y: number, r: number, colour: string): void {
  const light = pen.createRadialGradient(x, y, 0, x, y, r);
  light.addColorStop(0, colour);
  light.addColorStop(1, colour.replace(")", ", 0)"));
  pen.fillStyle = light;
  pen.fillRect(x - r, y - r, 2 * r, 2 * r);
}

function spriteOf({ path, hollow, glows }: Mark, colour: string): HTMLCanvasElement {
  const sprite = Object.assign(document.createElement("canvas"), {
    width: SPRITE_PIXELS,
    height: SPRITE_PIXELS,
  });
  const pen = sprite.getContext("2d");
  if (!pen) return sprite;

  const scale = SPRITE_PIXELS / SPRITE_SPAN;
  pen.setTransform(scale, 0, 0, scale, SPRITE_PIXELS / 2, SPRITE_PIXELS / 2);
  pen.globalAlpha = glows ? 0.5 : 0.16;
  glow(pen, 0, 0, glows ? SPRITE_SPAN / 2 : SPRITE_SPAN / 3, colour);

  Object.assign(pen, { globalAlpha: 1, fillStyle: colour, strokeStyle: colour, lineWidth: 1.5 });
  if (hollow) pen.stroke(new Path2D(path));
  else pen.fill(new Path2D(path));
  return sprite;
}
