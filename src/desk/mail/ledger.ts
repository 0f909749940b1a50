import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { tryRead } from "../../store/files.ts";
import { newMode } from "../../store/private-files.ts";

const SHARDS = 256;

type Pair = [key: string, value: string];

/**
 * Pairs of words in a folder of this machine's, spread over files so that one look-up reads little. Writes
 * are not durable, and may fail: whoever keeps a ledger must come to no harm when it forgets.
 */
export class Ledger {
  readonly #shards = new Map<string, Map<string, string[]>>();

  constructor(private readonly folder: string) {}

  get(key: string): string[] {
    return this.#shard(this.#pathOf(key)).get(key) ?? [];
  }

  /** Reads nothing, so it may repeat a pair. */
  add(pairs: Pair[]): void {
    const additions = new Map<string, string>();
    for (const [key, value] of pairs) {
      const path = this.#pathOf(key);
      // The line break comes first, so that a torn write spoils no later line.
      additions.set(path, `${additions.get(path) ?? ""}\n${key}\t${value}`);
    }

    for (const [path, text] of additions) {
      this.#shards.delete(path);
      unlessSystemError(() => {
        mkdirSync(dirname(path), { recursive: true, mode: newMode(path, "folder") });
        appendFileSync(path, text, { mode: newMode(path, "file") });
      });
    }
  }

  #pathOf(key: string): string {
    const hash = Buffer.from(key).reduce((sum, byte) => (sum * 31 + byte) % 65_521, 0);
    return `${this.folder}/${hash % SHARDS}`;
  }

  #shard(path: string): Map<string, string[]> {
    const known = this.#shards.get(path);
    if (known) return known;

    const shard = new Map<string, string[]>();
    for (const line of new Set(tryRead(path)?.split("\n"))) {
      const [key, value] = line.split("\t");
      if (key && value) shard.set(key, [...(shard.get(key) ?? []), value]);
    }
    this.#shards.set(path, shard);
    return shard;
  }
}
