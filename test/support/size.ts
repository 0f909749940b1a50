import { test } from "vitest";

/** `DESKMOOT_TEST_FULL=1` adds what would take the usual suite past twenty minutes on two cores. */
export const isFull = process.env.DESKMOOT_TEST_FULL === "1";

/** A long story about an edge of something whose main story the usual suite tells. */
export const slowTest = test.skipIf(!isFull);

/** How large a stress test is. The usual size meets every kind of event, and the full one meets more of each. */
export function size({ usual, full }) {
  return isFull ? full : usual;
}

/** These take seconds to start, so the usual suite gives them only their main stories. */
export function isLeftToFull(runtime) {
  return !isFull && ["gemini", "opencode", "acp"].includes(runtime);
}
