import type { Store } from "../../../store/store.ts";
import type { DataOf, EntryType, PiModel, TranscriptEntry } from "../entries.ts";

/** Something for the model to read. */
export interface Notice {
  customType: string;
  content: string;
  details: Record<string, string | number | undefined>;
}

/** All that the seat's logic asks of a running Pi. */
export interface PiSession {
  id: string;
  file: string | undefined;
  cwd: string;
  isIdle(): boolean;
  branch(): TranscriptEntry[];
  model(): PiModel | undefined;
  contextPercent(): number | undefined;

  /** Starts one turn with all of them. Only the branch shows whether they arrived. */
  wake(notices: Notice[]): void;
  /** Reaches the model before its next step, without waiting for the work to end. */
  interject(notice: Notice): void;
  /** Adds to the transcript what the model does not see. */
  record<T extends EntryType>(type: T, data: DataOf<T>): void;
  /** Throws the reason if Pi cannot use the model. */
  switchTo(model: PiModel): Promise<void>;
  warn(text: string): void;
  leave(): void;
}

/** One Pi session in one seat. */
export interface SeatSession {
  desk: Store;
  address: string;
  session: PiSession;
  env: NodeJS.ProcessEnv;
}
