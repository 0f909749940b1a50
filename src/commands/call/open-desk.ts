import { Refusal } from "../../base/refusal.ts";
import { rememberVariables } from "../../base/secrets/mask.ts";
import { createDesk, excludeLocalFiles } from "../../desk/create.ts";
import { locateDesk } from "../../desk/locate.ts";
import { keepPrivate } from "../../desk/privacy.ts";
import type { Context, DeskNeed } from "../../engine/context.ts";
import { Store } from "../../store/store.ts";

/** What every front door gives its commands as `context.desk`. */
export async function openCallersDesk(
  place: Pick<Context, "cwd" | "env" | "root">,
  need: DeskNeed = {},
): Promise<Store> {
  rememberVariables(place.env);
  const { root, exists, isDefault } = locateDesk(place);
  if (exists) {
    keepPrivate(root);
    excludeLocalFiles(root);
    const desk = new Store(root);
    if (place.env.DESKMOOT_JOB) {
      // What a job posts or notes may hold what its run copied.
      const { rememberJobSecrets } = await import("../../engine/known-secrets.ts");
      rememberJobSecrets(desk, place.env.DESKMOOT_JOB, place.env);
    }
    return desk;
  }

  if (!isDefault) {
    throw new Refusal("no-desk", `There is no Desk at ${root}.`, {
      hint: "Check --root and ATDD_WORKFLOW_ROOT, or make a Desk there with deskmoot init.",
    });
  }

  if (need.create) {
    createDesk(root);
  } else if (!need.orEmpty) {
    throw new Refusal("no-desk", "There is no Desk yet.", {
      hint: 'Start with deskmoot run "<goal>" or deskmoot init, or name a Desk with --root.',
    });
  }
  return new Store(root);
}

/** The project that `--repo` names, if it is registered. Listings without the flag never load Git's code. */
export async function projectName(desk: Store, repo: string, cwd: string): Promise<string | undefined> {
  const { findProjectFor } = await import("../../engine/projects/projects.ts");
  return (await findProjectFor(desk, repo, cwd))?.project;
}
