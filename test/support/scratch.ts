import { inject, onTestFinished } from "vitest";
import { createWorld } from "./world.ts";

/**
 * A world of one test's own; see world.ts for what it offers. Call it inside the test; when that ends, the
 * processes started here are killed and the folder is removed.
 */
export function scratch() {
  const world = createWorld(() => inject("build").program);
  onTestFinished(world.dispose);
  return world;
}
