// In `npm install --global <Git URL>`, npm prepares its temporary clone with a second install that is global
// too. That one swaps the package's new folder for a link to the clone, which is then deleted, and the user is
// left with a dead command (https://github.com/npm/cli/issues/6984). This puts the empty folder back.
// What npm had put in that folder is lost either way, which is why package.json bundles its one dependency.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join, sep } from "node:path";

const { npm_config_cache: cache, npm_config_global_prefix: prefix } = process.env;
const project = realpathSync(join(import.meta.dirname, ".."));

// npm clones into its cache. A link to any other folder is one that somebody asked for, as with `npm link`.
const isTemporary = cache && existsSync(cache) && project.startsWith(realpathSync(cache) + sep);

if (isTemporary && prefix) {
  const installed = join(prefix, "lib/node_modules/deskmoot");
  if (existsSync(installed) && realpathSync(installed) === project) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
