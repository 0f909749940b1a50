import { join } from "node:path";

/** The build puts the extension beside the program's own files. */
export function extensionPath(): string {
  return join(import.meta.dirname, "pi-extension.mjs");
}
