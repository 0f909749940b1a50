import { fstatSync, ftruncateSync, readFileSync, rmSync, writeSync } from "node:fs";
import { digest } from "../../base/names.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors } from "../../store/write.ts";

/** After this long, the same words are more likely meant anew than repeated. */
const REPEAT_WITHIN_MS = 10 * 60_000;

export interface SendAttempt {
  /** The id that a killed try of the same request was about to store. */
  killed?: string;
  /** To be called with the id before it is stored. */
  note(id: string): void;
}

/**
 * Lets the repeat of a killed command find what that one stored. Equal words alone prove nothing, as people
 * do say things twice. A note that nobody holds does: a command that ends takes its note away.
 */
export async function sendOnce<R>(
  desk: Store,
  request: unknown,
  work: (attempt: SendAttempt) => Promise<R>,
): Promise<R> {
  const file = desk.local("mail", "sending", digest(JSON.stringify(request), 24));
  const lock = explainingWriteErrors(desk.path("threads"), () => tryLock(file));
  if (!lock) return work({ note: () => {} });

  let isOpen = false;
  function note(id: string, fd: number): void {
    ftruncateSync(fd);
    writeSync(fd, id);
    isOpen = true;
  }

  try {
    const isRecent = Math.abs(Date.now() - fstatSync(lock.fd).mtimeMs) < REPEAT_WITHIN_MS;
    const killed = (isRecent && readFileSync(lock.fd, "utf8")) || undefined;
    isOpen = killed !== undefined;

    const result = await work({
      killed,
      note: (id) => explainingWriteErrors(file, () => note(id, lock.fd)),
    });
    isOpen = false;
    return result;
  } finally {
    if (!isOpen) rmSync(file, { force: true });
    lock.release();
  }
}
