import type { Hub, Star } from "../../../api/galaxy.ts";
import { linkTo } from "../../links.ts";
import { type Disc, orbit, type MapPoint, placeHubs } from "./layout.ts";

export interface PlacedStar extends MapPoint {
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

/** The nearest job within `reach` that passes the filter, or else the hub whose disc holds the point. */
export function targetAt(sky: PlacedHub[], point: MapPoint, reach: number, passes: Filter): Target | undefined {
  const away = ({ x, y }: MapPoint): number => Math.hypot(x - point.x, y - point.y);
  const place = sky.find((each) => away(each) <= each.r + reach);
  if (!place) return undefined;

  const [star] = place.stars
    .filter((each) => away(each) <= Math.min(reach, away(place)) && passes(each.job, place.hub))
    .sort((a, b) => away(a) - away(b));
  return { place, star };
}

export function hubLink({ kind, id }: Hub): string {
  if (kind === "board") return "/jobs";
  return kind === "workflow" ? linkTo.workflow(id) : linkTo.job(id);
}
