import { statSync } from "node:fs";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { Refusal, UsageError } from "../../../base/refusal.ts";
import { field } from "../../../commands/call/fields.ts";
import type { Context } from "../../../engine/context.ts";
import { createWhole, writeWhole } from "../../../store/write.ts";
import type { ReportSubject } from "./render.tsx";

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
  if (out === "" || out === "-") throw new UsageError("--out takes the name of a file.");

  const file = resolve(context.cwd, out);
  const { renderReport, REPORT_OPENING } = await import("./render.tsx");
  const html = await renderReport(context, subject);
  if (createWhole(file, html)) return { file };

  if (!(await isReport(file, REPORT_OPENING))) {
    throw new Refusal("exists", `${file} exists and is not a report, so it is left as it is.`, {
      hint: "Name another file with --out.",
    });
  }
  writeWhole(file, html);
  return { file };
}

async function isReport(file: string, opening: string): Promise<boolean> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;

  const handle = await open(file);
  try {
    const { buffer } = await handle.read(Buffer.alloc(opening.length));
    return buffer.toString() === opening;
  } finally {
    await handle.close();
  }
}
