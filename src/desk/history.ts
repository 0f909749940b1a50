import { existsSync, realpathSync } from "node:fs";
import { commitFolder } from "../git/history.ts";
import type { Store } from "../store/store.ts";
import { listProjects } from "./project.ts";

/** All that Deskmoot keeps at the top of a Desk. Anything else there is its owner's. */
export const DESK_ENTRIES = [
  ...["desk.yaml", "models.yaml", "coordination.yaml", ".gitignore", ".atdd-flow"],
  ...["work", "threads", "jobs", "workflows", "agents", "templates", "memory"],
];

/** Never fails. A Desk at the top of a project's checkout is left alone, as only landing may touch that. */
export async function commitDesk(desk: Store, message: string): Promise<void> {
  if (!existsSync(desk.path(".git"))) return;

  const here = realpathSync(desk.root);
  const isCheckout = listProjects(desk).rows.some(
    ({ repository }) => repository && existsSync(repository) && realpathSync(repository) === here,
  );
  if (!isCheckout) await commitFolder(desk.root, message, DESK_ENTRIES);
}
