import { join } from "node:path";
import * as v from "valibot";
import { fieldsOf } from "../../ecosystems/package-scripts.ts";
import { filesAtTop, readFileAt } from "../../git/repository.ts";
import { tryRead } from "../../store/files.ts";
import { readRecordText } from "../../store/read.ts";
import { decode } from "../../store/yaml/decode.ts";

const SettingsSchema = v.looseObject({
  profiles: v.optional(v.array(v.string())),
  worktrees: v.optional(v.looseObject({ primary_branch: v.optional(v.string()) })),
});

type Settings = v.InferOutput<typeof SettingsSchema>;

export const ATDD_BUN_PACKAGE = "@afokapu/atdd-bun";
export const ATDD_BUN_SETTINGS = "atdd-bun.yaml";

/** The `atdd-bun.yaml` at the top of a checkout. One that cannot be read is refused, never passed over. */
export function findAtddBunSettings(checkout: string): Settings | undefined {
  const path = join(checkout, ATDD_BUN_SETTINGS);
  return settingsIn(path, readRecordText(path));
}

export function hasWorkflowProfile(checkout: string | undefined): boolean {
  return checkout !== undefined && enablesWorkflow(findAtddBunSettings(checkout));
}

export async function hasWorkflowProfileAt(repository: string, commit: string): Promise<boolean> {
  if (!(await filesAtTop(repository, commit)).includes(ATDD_BUN_SETTINGS)) return false;
  const text = await readFileAt(repository, commit, ATDD_BUN_SETTINGS);
  return enablesWorkflow(settingsIn(`${commit}:${ATDD_BUN_SETTINGS}`, text));
}

function enablesWorkflow(settings: Settings | undefined): boolean {
  return settings?.profiles?.includes("workflow") ?? false;
}

function settingsIn(path: string, text: string | undefined): Settings | undefined {
  if (text === undefined) return undefined;

  const saysNothing = text.split("\n").every((line) => line.trim() === "" || line.trim().startsWith("#"));
  return saysNothing ? {} : decode(SettingsSchema, path, text);
}

export function atddBunManifest(folder: string): { version?: unknown } | undefined {
  const manifest = fieldsOf(tryRead(join(folder, "package.json")));
  return manifest.name === ATDD_BUN_PACKAGE ? manifest : undefined;
}
