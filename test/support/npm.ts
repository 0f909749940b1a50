// What the tests of an install take from this checkout and from this machine's npm.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PROJECT = join(import.meta.dirname, "../..");

const outputOf = (program, ...args) => execFileSync(program, args, { cwd: PROJECT, encoding: "utf8" });

/** These settings of npm as variables, which is all that a scratch world learns of how it reaches its registry. */
export function npmSettings(...further) {
  const settings = outputOf("npm", "config", "get", "registry", "cafile", "proxy", "https-proxy", ...further);
  const variables = [...settings.matchAll(/^([\w-]+)=(?!null$)(.+)$/gm)].map(([, key, value]) => [
    `npm_config_${key.replace("-", "_")}`,
    value,
  ]);
  const { NODE_EXTRA_CA_CERTS } = process.env;
  return { ...Object.fromEntries(variables), NODE_EXTRA_CA_CERTS, npm_config_prefer_offline: "true" };
}

/** The project's files as a new clone would have them, with the edits that are not yet committed. */
export function projectFiles() {
  const names = outputOf("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  const present = names.filter((name) => name && existsSync(join(PROJECT, name)));
  return Object.fromEntries(present.map((name) => [name, readFileSync(join(PROJECT, name))]));
}
