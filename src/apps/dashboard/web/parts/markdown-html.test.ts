import fc from "fast-check";
import { expect, test } from "vitest";
import { findingsAsMarkdown } from "../../../../agents/result.ts";
import { safeText } from "../../../../base/safe-text.ts";
import { inertText } from "../inert.ts";
import { markdownHtml } from "./markdown-html.ts";

test("Markdown keeps its form, but gives no markup, image, style or link of any other kind", () => {
  const html = markdownHtml(
    [
      "# Plan",
      "**bold** <img src=x onerror=alert(1)> ![pixel](https://example.com/p.png) \u202e \x07",
      "[a](javascript:alert(1)) [b](data:text/html,x) [c](//example.com) [d](/api/events)",
      "| n |\n| --: |\n| 1 |",
    ].join("\n\n"),
  );

  expect(html).toContain('<h3 dir="ltr">Plan</h3>');
  expect(html).toContain("<strong>bold</strong> &lt;img");
  expect(html).toContain("\\u202e \\x07");
  expect(html).toContain('<td class="align-right">1</td>');
  expect(html).not.toContain("<img");
  expect(html.match(/href="[^"]*"/g)).toEqual(['href="https://example.com/p.png"']);
});

test.each([
  "__init__.py and __main__",
  "a*b*c, x**2 + y**2 and (a)*b*(c)",
  "src/*.ts, lib/*.js and **/*.test.ts or **/dist/**",
  String.raw`C:\Users\_me\.config\*.json and \\server\share`,
])("%s stays as it was written", (text) => {
  expect(markdownHtml(text)).toBe(`<p dir="ltr">${text}</p>\n`);
});

test("emphasis around words holds, a table loses no cell, and a block runs the way of most of its words", () => {
  expect(markdownHtml("*One*, (**two**). **Note:** 这是**重点**内容").match(/<(em|strong)>/g)).toHaveLength(
    4,
  );
  expect(markdownHtml("&copy;")).toContain("&amp;copy;");

  const table = markdownHtml("| a | b |\r\n|---|---|\r\n| `x || y` | one | two |\r\n\r\n```\n| `|` |\n```");
  expect(table).toContain("<code>x || y</code>");
  expect(table).toContain(">one | two</td>");
  expect(table).toContain("<code>| `|` |");

  expect(markdownHtml("Redis لا يعمل الآن")).toContain('<p dir="rtl">');
  expect(markdownHtml("- شغّل `npm run the tests` الآن")).toContain('<li dir="rtl">');
  expect(markdownHtml("مرحبا is a greeting")).toContain('<p dir="ltr">');
});

test("the fence in a finding's detail becomes a block of code", () => {
  const [text] = findingsAsMarkdown([
    { file: "a.js", title: "Off by one", detail: "```js\ni <= n\n  i++\n```" },
  ]);
  expect(markdownHtml(text)).toContain('<pre><code class="language-js">i &lt;= n\n  i++\n</code></pre>');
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
