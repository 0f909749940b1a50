import type { Star } from "../../../api/galaxy.ts";
import { MARKS, type Mark, STATES } from "./marks.ts";

const TOKENS = ["text", "muted", "surface", "accent", "good", "warn", "bad", "busy", "idle"] as const;
const SPRITE_PIXELS = 96;
/** A sprite's width in the units of a mark, with room for its glow. */
export const SPRITE_SPAN = 24;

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
export function glow(pen: CanvasRenderingContext2D, x: number, y: number, r: number, colour: string): void {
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
