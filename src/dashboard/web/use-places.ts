import type { configured } from "../api/fleet.ts";
import { useQuery } from "./data.ts";
import { PLACES, type Place } from "./routes.ts";

const WITHOUT_FLEET = PLACES.filter(({ href }) => href !== "/fleet");

/** The fleet is a place only where a queue is configured. */
export function usePlaces(): Place[] {
  return useQuery<typeof configured>("fleet/configured").data ? PLACES : WITHOUT_FLEET;
}
