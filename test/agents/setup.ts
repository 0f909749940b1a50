import { fileURLToPath } from "node:url";
import type { Dialect } from "./model-server.ts";

/** How to point one real agent CLI at a scripted model server. */
export interface Setup {
  runtime: string;
  dialect: Dialect;
  /** `url` is the server's, and `home` is the scratch HOME that the agent will get. */
  configure(place: { url: string; home: string }): {
    /** The portfolio entry, less its `id` and `runtime`. */
    entry: { executable: string; args: string[] };
    /** Added to an environment that holds little but HOME and PATH. */
    env: Record<string, string>;
    /** Contents by path, relative to `home`. */
    files: Record<string, string>;
  };
}

/** A file of the pinned installs, by its path under their `node_modules`. */
export function installed(path: string): string {
  return fileURLToPath(new URL(`clis/node_modules/${path}`, import.meta.url));
}
