import { statSync } from "node:fs";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { Refusal, UsageError } from "../../../base/refusal.ts";
import { field } from "../../../commands/call/fields.ts";
import type { Context, ReportSubject } from "../../../engine/context.ts";
import { createWhole, writeWhole } from "../../../store/write.ts";

/** How every report begins, and so how an earlier one is known. */
export const REPORT_OPENING = "<!doctype html><!-- deskmoot report -->";

export const outField = field.text("The file to write; by default one named after it, in this folder", {
  placeholder: "F",
});

export const REPORT_DETAILS =
  "The file needs no server, script or network. It replaces an earlier report, but never any other file.";

export async function saveReport(
  context: Context,
  subject: ReportSubject,
  out: string,
): Promise<{ file: string }> {
  if (!context.renderReport) throw new UsageError("Only the deskmoot program can export a report.");
  if (out === "" || out === "-") throw new UsageError("--out takes the name of a file.");

  const file = resolve(context.cwd, out);
  const html = await context.renderReport(context, subject);
  if (createWhole(file, html)) return { file };

  if (!(await isReport(file))) {
    throw new Refusal("exists", `${file} exists and is not a report, so it is left as it is.`, {
      hint: "Name another file with --out.",
    });
  }
  writeWhole(file, html);
  return { file };
}

async function isReport(file: string): Promise<boolean> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;

  const handle = await open(file);
  try {
    const { buffer } = await handle.read(Buffer.alloc(REPORT_OPENING.length));
    return buffer.toString() === REPORT_OPENING;
  } finally {
    await handle.close();
  }
}
