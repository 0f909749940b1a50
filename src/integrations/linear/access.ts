import { isPlainKey } from "../../base/http/plain-key.ts";
import { plainSecureUrl } from "../../base/http/secure-url.ts";
import { Refusal } from "../../base/refusal.ts";

export interface Access {
  key: string;
  url: string;
}

export function keyIn(env: NodeJS.ProcessEnv): string | undefined {
  return env.LINEAR_API_KEY?.trim() || undefined;
}

/** Both come from the environment alone, so no file can say where the key goes. */
export function accessFrom(env: NodeJS.ProcessEnv): Access {
  const key = keyIn(env);
  if (key === undefined || !isPlainKey(key)) {
    const cause = key ? "holds a space or another character that no key has" : "is not set";
    throw new Refusal("linear-key", `LINEAR_API_KEY ${cause}.`, {
      hint: "Put a Linear API key in that variable, for this command only.",
    });
  }

  const url = plainSecureUrl(env.LINEAR_API_URL || "https://api.linear.app/graphql");
  if (url) return { key, url: url.href };
  throw new Refusal("linear-api-url", "LINEAR_API_URL must be a plain https URL, or http on this machine.", {
    hint: "Unset it to use Linear itself.",
  });
}
