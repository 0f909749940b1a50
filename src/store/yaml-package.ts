import { createRequire } from "node:module";

type YamlPackage = typeof import("yaml");

/** The `yaml` package keeps comments and positions, but is slow to load, so only files that need it pay. */
export function yamlPackage(): YamlPackage {
  // The bundler follows a plain `require`, which does not exist when the source runs as it is.
  return typeof require === "function" ? require("yaml") : createRequire(import.meta.url)("yaml");
}
