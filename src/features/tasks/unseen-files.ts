import { join, relative, resolve } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { shellWord } from "../../base/shell-word.ts";
import { protectedAmong } from "../../desk/gate/changed-paths.ts";
import type { Context } from "../../engine/context.ts";
import type { Site } from "../../engine/records/run.ts";
import { askGit } from "../../git/git.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { tryStat } from "../../store/files.ts";

const SEARCHED_LENGTH = 20_000;
const MOST_FILES = 20;

/** Every job can read these. */
const SYSTEM_FILE = /^\/(usr|s?bin|lib\w*|etc|opt|proc|sys|System)\//;
const QUOTED = /(["'`])([^"'`\n]{1,300})\1/g;
/** A terminal escapes the spaces of a file that is dragged into it. */
const WORD = /(?:\\ |[^\s"'`()<>[\],;])+/g;

interface Sight {
  /** What `--attach` gave. */
  attached?: string[];
  site: Site | undefined;
  /** What the agent's folder is made from. */
  commit: string | undefined;
}

/** Points out each file of this machine that `text` names and that an agent's folder will not hold as it is. */
export async function warnOfUnseenFiles(
  context: Context,
  text: string | undefined,
  { attached = [], ...sight }: Sight,
): Promise<void> {
  const { cwd, env } = context;
  // What a confined job names must not be looked for with the rights of the outside.
  if (!text || env.DESKMOOT_JOB) return;

  const seen = new Set(attached.map((file) => realPath(resolve(cwd, file))));
  for (const name of pathsIn(text)) {
    const typed = name.startsWith("~/") && env.HOME ? join(env.HOME, name.slice(2)) : name;
    if (SYSTEM_FILE.test(typed) || !tryStat(resolve(cwd, typed))?.isFile()) continue;

    const path = realPath(resolve(cwd, typed));
    if (seen.has(path) || seen.size >= MOST_FILES) continue;
    seen.add(path);

    const why = await whyUnseen(path, sight);
    if (why) context.warn(`${name} ${why}. To hand it over, add: --attach ${shellWord(typed)}`);
  }
}

function pathsIn(text: string): Set<string> {
  const start = text.slice(0, SEARCHED_LENGTH);
  const words = (start.match(WORD) ?? []).map((word) =>
    word
      .replaceAll("\\ ", " ")
      .replace(/^(@|file:\/\/)/, "")
      .replace(/(:\d+){0,2}[.:!?]{0,3}$/, ""),
  );
  const quoted = [...start.matchAll(QUOTED)].map((match) => match[2] ?? "");
  return new Set([...quoted, ...words].filter((word) => /[./]/.test(word) && !word.includes("\0")));
}

async function whyUnseen(path: string, { site, commit }: Sight): Promise<string | undefined> {
  if (!site || !commit || !isWithin(site.checkout, path)) {
    return "lies outside the repository, so the agent will not find it in its folder";
  }
  const file = relative(site.checkout, path);
  if (protectedAmong([file], site.copy).length > 0) return undefined;

  const blob = await askGit(site.checkout, ["rev-parse", "--verify", "--quiet", `${commit}:${file}`]);
  if (blob === undefined) return "is ignored or not committed, so the agent will not see it";
  const isEdited = (await uncommittedPaths(site.checkout)).includes(file);
  return isEdited ? "has uncommitted changes, which the agent will not see" : undefined;
}
