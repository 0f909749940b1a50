import fc from "fast-check";
import { countTokens as cl100k } from "gpt-tokenizer/encoding/cl100k_base";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { OFFERS } from "./offers.ts";
import { listTools, loadTool, PAGE_CHARACTERS, Pages } from "./tools.ts";

test.each(["reader", "correspondent", "reviewer", "worker", "lead"])(
  "a %s's tools take under 3,000 tokens",
  async (rank) => {
    const json = JSON.stringify(await listTools(rank));
    expect(Math.max(o200k(json), cl100k(json))).toBeLessThan(3000);
  },
);

test("no tool offers a field that takes a command or a path, or that widens a right", async () => {
  const barred =
    /^(attach|check|setup|allow|autonomy|accept|repo|reviewer|protect|base|by|from|author|.*file)$/i;
  for (const offer of OFFERS) {
    const { fields, command } = await loadTool(offer);
    for (const key of Object.keys(fields)) {
      expect(key).not.toMatch(barred);
      expect(command.input[key]?.placeholder ?? "").not.toMatch(/^(CMD|PATH|FILE|DIR|GLOB|R)$/);
    }
  }
});

test("the pages of a result join to the result, and each is whole text", () => {
  const runs = fc.array(fc.tuple(fc.constantFrom("a", "\n", "🛒"), fc.nat(PAGE_CHARACTERS)), {
    maxLength: 6,
  });
  const joins = fc.property(runs, (parts) => {
    const text = parts.map(([unit, count]) => unit.repeat(count)).join("");
    const pages = new Pages();
    let read = "";
    for (let page = pages.first(text); ; ) {
      const [, body, cursor] = /^(.*)\n\[Cut, .* "(.*)"\]$/s.exec(page) ?? [page, page];
      if (body.length > PAGE_CHARACTERS || !body.isWellFormed()) return false;
      read += body;
      if (!cursor) return read === text;
      page = pages.at(cursor);
    }
  });
  fc.assert(joins, { seed: 7, numRuns: 50 });
});
