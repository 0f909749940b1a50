import { readSettings } from "../../../desk/settings.ts";
import { HANDOVER_MESSAGE } from "../entries.ts";
import { handoverNotice } from "./notices.ts";
import type { SeatSession } from "./session.ts";

const DEFAULT_PERCENT = 80;

/** Whether it asked. The transcript remembers that across reloads and restarts. */
export function askForHandoverIfFull({ desk, address, session }: SeatSession): boolean {
  const percent = session.contextPercent() ?? 0;
  if (percent < (readSettings(desk).context_handover?.threshold_percent ?? DEFAULT_PERCENT)) return false;
  if (session.branch().some(({ customType }) => customType === HANDOVER_MESSAGE)) return false;

  session.interject(handoverNotice(address, percent));
  return true;
}
