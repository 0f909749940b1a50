import { resolve } from "node:path";
import type { View } from "../../base/view.ts";
import type { Context } from "../../engine/context.ts";
import { type Mirrored, mirror } from "../../integrations/linear/mirror.ts";
import type { MirrorSubject } from "../../integrations/linear/outgoing.ts";
import { field, type InputOf } from "../call/fields.ts";

export const mirrorFields = {
  config: field.text("The file with the routing, allowlist and pilot", {
    required: true,
    placeholder: "FILE",
  }),
  apply: field.flag("Write to Linear, with the key in LINEAR_API_KEY; without it, a dry run"),
  authorization: field.text("For --apply: the reference in the config's pilot field", { placeholder: "REF" }),
  timeout: field.duration("How long to wait for each of Linear's answers", { default: "30s" }),
};

export async function runMirror(
  subject: MirrorSubject,
  { config, apply, authorization, timeout }: InputOf<typeof mirrorFields>,
  context: Context,
): Promise<Mirrored> {
  const { cwd, env, signal } = context;
  const configPath = resolve(cwd, config);
  return mirror(await context.desk(), { subject, configPath, apply, authorization, timeout, env, signal });
}

/** A dry run is for reading what would be sent; after a live one, Linear shows that. */
export function showMirrored({ sends, ...rest }: Mirrored, view: View): string {
  return view.yaml(rest.mode === "live" ? rest : { ...rest, sends });
}
