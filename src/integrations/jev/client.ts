import { findKey } from "./key.ts";
import type { Answer, Inquiry, Judgment } from "./question.ts";
import { splitInquiry } from "./split.ts";

const REQUESTS_AT_ONCE = 5;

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
  const parts = splitInquiry(inquiry);
  const answers = {} as Record<Name, Answer>;
  let model: string | undefined;
  while (parts.length > 0) {
    const sent = parts.splice(0, REQUESTS_AT_ONCE).map((part) => send(part, key, env));
    for (const judgment of await Promise.all(sent)) {
      if (!judgment.available) return judgment;
      Object.assign(answers, judgment.answers);
      model = judgment.model;
    }
  }
  return { available: true, model, answers };
}
