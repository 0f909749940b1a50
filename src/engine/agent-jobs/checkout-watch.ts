import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { firstFew } from "../../base/wording.ts";
import { recordFoldersIn } from "../../desk/locate.ts";
import { changedByHand } from "../../git/log.ts";
import { checkoutFingerprint, type Fingerprint } from "../../git/status.ts";
import { createWhole } from "../../store/write.ts";
import { jobFolder } from "../records/job.ts";
import type { Work } from "../work.ts";

const NAMED_FILES = 10;

function noteFile({ desk, job }: Work): string {
  return jobFolder(desk, job.id, "checkout.json");
}

/** An agent can write to the user's checkout by its absolute path. We cannot prevent that, but can tell. */
export async function rememberCheckout(work: Work): Promise<void> {
  const checkout = work.run.site?.checkout;
  if (!checkout || !existsSync(checkout) || existsSync(noteFile(work))) return;
  createWhole(noteFile(work), JSON.stringify(await checkoutFingerprint(checkout)));
}

export async function reportCheckoutChanges(work: Work): Promise<void> {
  const { site } = work.run;
  if (!site || !existsSync(site.checkout) || !existsSync(noteFile(work))) return;

  const before = JSON.parse(readFileSync(noteFile(work), "utf8")) as Fingerprint;
  const ours = [realPath(site.worktrees), ...recordFoldersIn(work.desk)];
  const changed = (await changesSince(site.checkout, before)).filter(
    (path) => !ours.some((folder) => isWithin(folder, join(site.checkout, path))),
  );
  if (changed.length === 0) return;

  work.notice(
    `Your checkout changed while ${work.job.agent} worked: ${firstFew(changed, NAMED_FILES)}. If that was not you, look at it; nothing was reverted.`,
  );
}

async function changesSince(checkout: string, before: Fingerprint): Promise<string[]> {
  const after = await checkoutFingerprint(checkout);
  const edited = Object.keys({ ...before.stamps, ...after.stamps }).filter(
    (path) => before.stamps[path] !== after.stamps[path],
  );
  if (before.head === after.head) return edited;

  // A branch without commits has no history to read.
  const committed = await changedByHand(checkout, before.head, after.head).catch(() => []);
  return [...new Set([...edited, ...committed])];
}
