import { createDesk, excludeLocalFiles } from "../../desk/create.ts";
import { locateDesk } from "../../desk/locate.ts";
import { Refusal } from "../../store/refusal.ts";
import { Store } from "../../store/store.ts";
import type { Context, DeskNeed } from "./context.ts";

/** What every front door gives its commands as `context.desk`. */
export async function openDesk(
  place: Pick<Context, "cwd" | "env" | "root">,
  need: DeskNeed = {},
): Promise<Store> {
  const { root, exists, isDefault } = locateDesk(place);
  if (exists) {
    excludeLocalFiles(root);
    return new Store(root);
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
