import { forceCollide, forceSimulation } from "d3-force";
import { packSiblings } from "d3-hierarchy";
import type { Hub, Star } from "../../../api/galaxy.ts";
import { linkTo } from "../../parts/url.ts";
import { MARKS } from "./marks.tsx";

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const SPACING = 11;
/** The innermost turns of the spiral are left to the hub itself. */
const CORE = 6;
/** Holds a hub's name, and lets it grow a little before any neighbour must move. */
const MARGIN = 26;
const MOST_NUDGES = 120;

export interface MapPoint {
  x: number;
  y: number;
}

export interface Disc extends MapPoint {
  r: number;
}

interface Cluster {
  key: string;
  size: number;
}

/** Where a job lies, seen from its hub. It depends on its rank by age alone, so a new job moves no other. */
export function orbit(rank: number): MapPoint {
  const distance = SPACING * Math.sqrt(rank + CORE);
  return { x: distance * Math.cos(rank * GOLDEN_ANGLE), y: distance * Math.sin(rank * GOLDEN_ANGLE) };
}

function radiusOf(size: number): number {
  return SPACING * (Math.sqrt(size + CORE) + 1);
}

/** A disc for each cluster. One that was placed `earlier` stays there, unless a growing neighbour pushes it. */
export function placeHubs<Each extends Cluster>(
  clusters: Each[],
  earlier: (Disc & { key: string })[],
): (Each & Disc)[] {
  const before = new Map(earlier.map((disc) => [disc.key, disc]));
  const discs = clusters.map((cluster) => {
    const { x = 0, y = 0 } = before.get(cluster.key) ?? {};
    return { ...cluster, x, y, r: radiusOf(cluster.size) };
  });
  const known = discs.filter(({ key }) => before.has(key));
  const newcomers = discs.filter(({ key }) => !before.has(key));

  if (known.length === 0) pack(discs);
  else {
    if (known.some(({ key, r }) => r > (before.get(key)?.r ?? r))) nudgeApart(known);
    for (const disc of newcomers) known.push(Object.assign(disc, freeSpot(disc.r, known)));
  }
  return discs;
}

/** The largest go in the middle. */
function pack(discs: Disc[]): void {
  const rooms = discs.map((disc) => ({ disc, r: disc.r + MARGIN })).sort((a, b) => b.r - a.r);
  for (const { disc, x, y } of packSiblings(rooms)) Object.assign(disc, { x, y });
}

function nudgeApart(discs: (Disc & { vx?: number; vy?: number })[]): void {
  const collision = forceCollide<Disc>(({ r }) => r + MARGIN / 2).iterations(2);
  const simulation = forceSimulation(discs).force("collide", collision).stop();
  const isMoving = () => discs.some(({ vx = 0, vy = 0 }) => Math.hypot(vx, vy) > 0.05);

  for (let nudges = 0; nudges < MOST_NUDGES; nudges += 1) {
    simulation.tick();
    if (!isMoving()) return;
  }
}

/** The first place on a spiral outward with room for a disc of radius `r`. */
function freeSpot(r: number, taken: Disc[]): MapPoint {
  // The middle is full, so the search starts where the area of the others could end.
  const area = taken.reduce((sum, disc) => sum + (disc.r + MARGIN) ** 2, 0);

  for (let step = 0; ; step += 1) {
    const distance = Math.sqrt(area + step * (r + MARGIN) ** 2 * 0.1);
    const [x, y] = [distance * Math.cos(step * GOLDEN_ANGLE), distance * Math.sin(step * GOLDEN_ANGLE)];
    const isClear = (disc: Disc) => (disc.x - x) ** 2 + (disc.y - y) ** 2 >= (disc.r + r + 2 * MARGIN) ** 2;
    if (taken.every(isClear)) return { x, y };
  }
}

interface PlacedStar extends MapPoint {
  job: Star;
}

export interface PlacedHub extends Disc {
  key: string;
  hub: Hub;
  stars: PlacedStar[];
}

/** A hub, or one of its jobs. */
export interface Target {
  place: PlacedHub;
  star?: PlacedStar;
}

export type Filter = (job: Star, hub: Hub) => boolean;

export function arrange(hubs: Hub[], before: PlacedHub[]): PlacedHub[] {
  const clusters = hubs.map((hub) => ({ key: `${hub.kind}:${hub.id}`, size: hub.jobs.length, hub }));

  return placeHubs(clusters, before).map(({ key, hub, x, y, r }) => {
    const stars = hub.jobs.map((job, rank) => {
      const offset = orbit(rank);
      return { job, x: x + offset.x, y: y + offset.y };
    });
    return { key, hub, x, y, r, stars };
  });
}

/** Marks stop growing before the gaps do, and those that glow stay visible from afar. */
export function markScale(zoom: number, glows = false): number {
  return Math.min(2.2, Math.max(zoom * 1.15, glows ? 0.55 : 0));
}

const REACH_PIXELS = 12;
/** A mark's radius with the bright part of its glow, in the units of a mark. */
const GLOW_RADIUS = 9;

/**
 * What the eye takes to be at the point: a glowing mark, which is drawn over its neighbours, else the nearest
 * job, else the hub. What the filter dims is never a target.
 */
export function targetAt(
  sky: PlacedHub[],
  point: MapPoint,
  zoom: number,
  passes: Filter,
): Target | undefined {
  const away = ({ x, y }: MapPoint): number => Math.hypot(x - point.x, y - point.y);
  const reach = Math.max(7, REACH_PIXELS / zoom);
  const glow = (GLOW_RADIUS * markScale(zoom, true)) / zoom;

  const places = sky
    .filter((place) => away(place) <= place.r + reach && place.hub.jobs.some((job) => passes(job, place.hub)))
    .sort((a, b) => away(a) - a.r - (away(b) - b.r));
  const near = places
    .flatMap((place) =>
      place.stars
        .filter((star) => away(star) <= Math.max(reach, glow) && passes(star.job, place.hub))
        .map((star) => ({ place, star })),
    )
    .sort((a, b) => away(a.star) - away(b.star));

  return (
    near.find(({ star }) => MARKS[star.job.state].glows && away(star) <= glow) ??
    near.find(({ place, star }) => away(star) <= away(place)) ??
    (places[0] && { place: places[0] })
  );
}

/** Whether each word of a search is in what is known of a job, in any letter case. */
export function searchFor(search: string): Filter {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;

  return ({ id, name, state, agent, project, outcome, error }, hub) => {
    const text = [hub.name, id, name, state, agent, project, outcome, error].join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

export function hubLink({ kind, id }: Hub): string {
  if (kind === "board") return "/jobs";
  return kind === "workflow" ? linkTo.workflow(id) : linkTo.job(id);
}
