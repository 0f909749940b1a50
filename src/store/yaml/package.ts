import { createRequire } from "node:module";

type YamlPackage = typeof import("yaml");

/** The `yaml` package keeps comments and positions, but is slow to load, so only files that need it pay. */
export function yamlPackage(): YamlPackage {
  // The bundler follows a plain `require`, which does not exist when the source runs as it is.
  return typeof require === "function" ? require("yaml") : createRequire(import.meta.url)("yaml");
}

const MOST_CHARACTERS = 8 * 1024 * 1024;
const MOST_MARKS = 250_000;

/** The package takes some kilobytes of memory for each line or item. */
export function isTooLargeToLayOut(text: string): boolean {
  return text.length > MOST_CHARACTERS || text.split(/[\n,]/, MOST_MARKS + 1).length > MOST_MARKS;
}
