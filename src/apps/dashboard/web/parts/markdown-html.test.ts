import fc from "fast-check";
import { expect, test } from "vitest";
import { safeText } from "../../../../base/safe-text.ts";
import { inertText } from "../inert.ts";
import { markdownHtml } from "./markdown-html.ts";

test("Markdown keeps its form, but gives no markup, image, style or link of any other kind", () => {
  const html = markdownHtml(
    [
      "# Plan",
      "**bold** <img src=x onerror=alert(1)> ![pixel](https://example.com/p.png) &#x202e; \x07",
      "[a](javascript:alert(1)) [b](data:text/html,x) [c](//example.com) [d](/api/events)",
      "| n |\n| --: |\n| 1 |",
    ].join("\n\n"),
  );

  expect(html).toContain("<h3>Plan</h3>");
  expect(html).toContain("<strong>bold</strong> &lt;img");
  expect(html).toContain("\\u202e \\x07");
  expect(html).toContain("<td>1</td>");
  expect(html).not.toContain("<img");
  expect(html.match(/href="[^"]*"/g)).toEqual(['href="https://example.com/p.png"']);
});

test("a page spells out the same characters as a terminal", () => {
  const character = fc
    .oneof(fc.nat(0xff), fc.integer({ min: 0x2000, max: 0x206f }))
    .map((code) => String.fromCharCode(code));
  const text = fc.string({ unit: fc.oneof(character, fc.constantFrom("\x1b[31m", "\r\n", "\u061c")) });

  fc.assert(
    fc.property(text, (each) => inertText(each) === safeText(each, { colour: false })),
    { seed: 8, numRuns: 500 },
  );
});
