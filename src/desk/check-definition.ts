import { posix } from "node:path";
import { scriptsOf } from "./checks/package-scripts.ts";
import { commandsIn } from "./checks/shell-words.ts";

export type Reader = (path: string) => Promise<string | undefined>;

/** A phrase for each way in which a branch changed what the check commands run. */
export async function changesToChecks(
  commands: string[],
  changed: string[],
  before: Reader,
  after: Reader,
): Promise<string[]> {
  const words = commands.flatMap(commandsIn).flat();
  const changes = changed
    .filter((path) => words.map(posix.normalize).includes(path))
    .map((path) => `${path} was changed`);
  if (!changed.includes("package.json")) return changes;

  const [was, is] = [scriptsOf(await before("package.json")), scriptsOf(await after("package.json"))];
  const scripts = words
    .flatMap((name) => [`pre${name}`, name, `post${name}`])
    .filter((name) => was.get(name) !== is.get(name));
  return [...changes, ...scripts.map((name) => `the "${name}" script in package.json was changed`)];
}
