import { type Finding, findSecrets } from "./find.ts";
import { type Secret, secretsOfVariables } from "./values.ts";

const remembered = new Map<string, Secret>();
const readEnvironments = new WeakSet<NodeJS.ProcessEnv>();
let known: Secret[] = [];

/** From now on this process masks these values. A later name for a value replaces the earlier. */
export function rememberSecrets(secrets: Secret[]): void {
  for (const secret of secrets) remembered.set(secret.value, secret);
  known = [...remembered.values()];
}

export function rememberVariables(env: NodeJS.ProcessEnv): void {
  if (readEnvironments.has(env)) return;
  readEnvironments.add(env);
  rememberSecrets(secretsOfVariables(env));
}

export function secretsIn(text: string): Finding[] {
  rememberVariables(process.env);
  return findSecrets(text, known);
}

/** What stands in a secret's place. It needs no escaping in JSON or HTML. */
export function maskFor({ label }: Finding): string {
  return `[masked ${label
    .replace(/ in .*/s, "")
    .replace(/[^\w .-]/g, "_")
    .slice(0, 100)}]`;
}

/** The text without its secrets. JSON stays JSON. */
export function mask(text: string): string {
  let masked = "";
  let position = 0;
  for (const finding of secretsIn(text)) {
    masked += text.slice(position, finding.start) + maskFor(finding);
    position = finding.end;
  }
  return masked + text.slice(position);
}

/** Masks every text in plain data, but for those directly under a key that `spares` matches. */
export function maskData<T>(data: T, spares?: RegExp, key = ""): T {
  if (typeof data === "string") return spares?.test(key) ? data : (mask(data) as T);
  if (Array.isArray(data)) return data.map((item) => maskData(item, spares, key)) as T;
  if (data === null || typeof data !== "object" || Object.getPrototypeOf(data) !== Object.prototype)
    return data;

  const fields = Object.entries(data).map(([name, field]) => [name, maskData(field, spares, name)]);
  return Object.fromEntries(fields) as T;
}
