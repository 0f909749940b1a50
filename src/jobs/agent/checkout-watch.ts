import { existsSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { RECORD_FOLDERS } from "../../desk/locate.ts";
import { changedByHand } from "../../git/log.ts";
import { checkoutFingerprint, type Fingerprint } from "../../git/status.ts";
import { createWhole } from "../../store/write.ts";
import type { Work } from "../engine/work.ts";
import { jobFolder } from "../records/job.ts";

const NAMED_FILES = 10;

function noteFile({ desk, job }: Work): string {
  return jobFolder(desk, job.id, "checkout.json");
}

/** An agent can write to the user's checkout by its absolute path. We cannot prevent that, but can tell. */
export async function rememberCheckout(work: Work): Promise<void> {
  const checkout = work.root.site?.checkout;
  if (!checkout || !existsSync(checkout) || existsSync(noteFile(work))) return;
  createWhole(noteFile(work), JSON.stringify(await checkoutFingerprint(checkout)));
}

export async function reportCheckoutChanges(work: Work): Promise<void> {
  const { site } = work.root;
  if (!site || !existsSync(site.checkout) || !existsSync(noteFile(work))) return;

  const before = JSON.parse(readFileSync(noteFile(work), "utf8")) as Fingerprint;
  const ours = [site.worktrees, ...RECORD_FOLDERS.map((folder) => work.desk.path(folder))];
  const changed = (await changesSince(site.checkout, before)).filter(
    (path) => !ours.some((folder) => (join(site.checkout, path) + sep).startsWith(folder + sep)),
  );
  if (changed.length === 0) return;

  const more = changed.length > NAMED_FILES ? ` and ${changed.length - NAMED_FILES} more` : "";
  const files = changed.slice(0, NAMED_FILES).join(", ") + more;
  work.notice(
    `Your checkout changed while ${work.job.agent} worked: ${files}. If that was not you, look at it; nothing was reverted.`,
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
