import { existsSync } from "node:fs";
import { realPath } from "../../../base/paths.ts";
import type { WorkspaceHead } from "./host.ts";

/** A host's word for a checkout, in the form in which the planner compares them. */
export function checkoutAt(path: string, linked: boolean): WorkspaceHead["checkout"] {
  return { path: realPath(path), linked, exists: existsSync(path) };
}
