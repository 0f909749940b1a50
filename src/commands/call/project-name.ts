import type { Store } from "../../store/store.ts";

/** The project that `--repo` names, if it is registered. Listings without the flag never load Git's code. */
export async function projectName(desk: Store, repo: string, cwd: string): Promise<string | undefined> {
  const { findProjectFor } = await import("../../engine/projects/projects.ts");
  return (await findProjectFor(desk, repo, cwd))?.project;
}
