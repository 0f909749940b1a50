import type { Setup } from "../setup.ts";
import { setup as gemini } from "./gemini.ts";

/** Gemini CLI as an ACP agent. */
export const setup: Setup = {
  runtime: "acp",
  dialect: gemini.dialect,
  configure(place) {
    const { entry, env, files } = gemini.configure(place);
    // With --yolo it would never ask, unless the bridge takes it out of that mode.
    const args = [...entry.args, "--acp", "--skip-trust", "--yolo"];
    return { entry: { ...entry, args }, env, files };
  },
};
