import type { Tool } from "@modelcontextprotocol/server";
import { Refusal } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";

/** Below the sizes at which Claude Code and Codex cut a result themselves. */
export const PAGE_CHARACTERS = 16_000;
export const MOST_KEPT_CHARACTERS = 4_000_000;
const MOST_KEPT_RESULTS = 8;

export const READ_MORE: Tool = {
  name: "read_more",
  description: "Go on reading a result that was cut",
  inputSchema: { type: "object", properties: { cursor: { type: "string" } }, required: ["cursor"] },
  annotations: { readOnlyHint: true },
};

/** Keeps the last long results, so that reading on repeats no command. */
export class Pages {
  readonly #kept = new Map<number, string>();
  #count = 0;

  first(text: string): string {
    if (text.length <= PAGE_CHARACTERS) return text;

    const id = ++this.#count;
    const isWhole = text.length <= MOST_KEPT_CHARACTERS;
    const ending = "\n[The rest is left out. Ask for less, or use the deskmoot command.]";
    this.#kept.set(id, isWhole ? text : text.slice(0, MOST_KEPT_CHARACTERS) + ending);
    this.#kept.delete(id - MOST_KEPT_RESULTS);
    return this.at(`${id}:0`);
  }

  at(cursor: unknown): string {
    const [, id, offset] = /^(\d+):(\d+)$/.exec(String(cursor)) ?? [];
    const text = this.#kept.get(Number(id));
    const start = Number(offset);
    if (text === undefined || start >= text.length) {
      throw new Refusal("not-found", "No result is kept under that cursor.", {
        hint: "Repeat the call that gave it. For mail, use message_read.",
      });
    }

    // Half of a surrogate pair is not text, and some model APIs refuse it.
    const page = cut(text.slice(start), PAGE_CHARACTERS, "");
    const end = start + page.length;
    if (end >= text.length || page === "") return page;
    return `${page}\n[Cut, ${text.length - end} characters left: read_more with cursor "${id}:${end}"]`;
  }
}
