import { findKey } from "./key.ts";
import type { Inquiry, Judgment } from "./question.ts";

export const NO_KEY = "There is no TypeSafe key.";
export const WITHHELD = "Jev is not told what came from a file that Git ignores.";

/** Never throws. Without a key nothing is sent, and the SDK is not even loaded. */
export async function askJev<Name extends string>(
  inquiry: Inquiry<Name>,
  env: NodeJS.ProcessEnv,
): Promise<Judgment<Name>> {
  const key = await findKey(env);
  if (!key) return { available: false, reason: NO_KEY };

  const { send } = await import("./send.ts");
  return send(inquiry, key, env);
}
