import { createHash } from "node:crypto";
import { requireName } from "../../../base/names.ts";
import type { Store } from "../../../store/store.ts";
import { createWhole } from "../../../store/write.ts";
import { RECEIPTS, type LaunchReceipt } from "../receipt.ts";
import { readTranscript } from "../transcript.ts";
import type { Origin } from "./origin.ts";

/** Copies the transcript that is about to be adopted, and says so in the words of a receipt. */
export function backUp(
  desk: Store,
  { source, authorization }: NonNullable<Origin["adoption"]>,
): LaunchReceipt["relocation"] {
  const { bytes } = readTranscript(source.pi_session_path);
  const backup_sha256 = createHash("sha256").update(bytes).digest("hex");
  const name = requireName("backup", `${source.pi_session}-${backup_sha256.slice(0, 16)}.jsonl`);
  const backup = desk.path(RECEIPTS, "backups", name);

  // A transcript holds all that its agent read, secrets too, so it stays out of the Desk's history.
  createWhole(desk.path(RECEIPTS, "backups", ".gitignore"), "*\n");
  createWhole(backup, bytes, 0o600);
  return {
    source_herdr_session: source.herdr_session,
    source_pane: source.pane,
    authorization,
    backup,
    backup_sha256,
  };
}
