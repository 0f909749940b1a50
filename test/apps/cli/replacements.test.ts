import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

const manual = readFileSync(new URL("../../../docs/reference/migrating.md", import.meta.url), "utf8");

test.for([
  ["task handoff", "shop cart --by driver.cart@shop --phase red --evidence M-1", "post"],
  ["task respond", "shop cart --by main@shop --outcome accept --phase green", "result"],
  ["cleanup", "checklist shop cart", "gc"],
  ["desk migrate", "", "doctor"],
  ["linear mirror authorize", "--config linear.yaml --id LMA-1 --by operator@desk", "pilot"],
  ["project configure --vcs", "jj shop", "--repository"],
])("the error and the manual say what to use in place of %s", async ([command, rest, replacement]) => {
  const { status, json } = await scratch().cli(`${command} ${rest} --json`);
  expect(status).toBe(2);
  expect(json.error.hint).toContain(` ${replacement}`);
  expect(manual.split("\n").find((line) => line.startsWith(`- \`${command}\``))).toContain(
    `\`${replacement}`,
  );
});

test("the manual says that scout and focus-check need --json", () => {
  expect(manual).toMatch(/^- `scout` and `focus-check` .*`--json`/m);
});
