import { join } from "node:path";
import * as v from "valibot";
import { decode } from "../store/decode.ts";
import { readRecordText } from "../store/read.ts";

const SettingsSchema = v.looseObject({
  profiles: v.optional(v.array(v.string())),
  worktrees: v.optional(v.looseObject({ primary_branch: v.optional(v.string()) })),
});

/** The `atdd-bun.yaml` at the top of a checkout. One that cannot be read is refused, never passed over. */
export function findAtddBunSettings(checkout: string): v.InferOutput<typeof SettingsSchema> | undefined {
  const path = join(checkout, "atdd-bun.yaml");
  const text = readRecordText(path);
  if (text === undefined) return undefined;

  const saysNothing = text.split("\n").every((line) => line.trim() === "" || line.trim().startsWith("#"));
  return saysNothing ? {} : decode(SettingsSchema, path, text);
}
