import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Work } from "../../engine/work.ts";
import type { HookSandbox } from "../../git/stage.ts";
import { rulesFor } from "./access.ts";
import { confine, confineeOf, readGrants } from "./confine.ts";
import { readAllSettings } from "./private-git-config.ts";
import { privateGitOf } from "./private-git-files.ts";
import { bringBack } from "./private-git-return.ts";

const HOOK_SETTING = /^(core\.hookspath$|hook\.)/;

/** Undefined where the sandbox is off. `hooksFolder` is one that the hooks are run from in place. */
export function hookSandbox(work: Work, worktree: string, hooksFolder?: string): HookSandbox | undefined {
  const repo = privateGitOf(worktree, "writer");
  if (!repo) return undefined;
  const folder = join(repo.home, "hook");
  const confinee = { ...confineeOf(work, { purpose: "hook", worktree, folder }), side: "writer" as const };
  if (!readGrants(confinee)) return undefined;

  const needs = [{ rules: rulesFor("read", hooksFolder ? [hooksFolder] : []) }];
  let isConfigured: Promise<boolean> | undefined;
  return {
    gitDir: repo.folder,
    async mayHave(hook) {
      // A `setup` may have installed or configured any hook.
      if (hooksFolder || work.run.site?.setup.length || existsSync(join(repo.home, "setup"))) return true;
      if (existsSync(join(repo.common, "hooks", hook))) return true;
      isConfigured ??= readAllSettings(worktree, work.env).then((all) =>
        all.some(({ name }) => HOOK_SETTING.test(name)),
      );
      return isConfigured;
    },
    async confine(program) {
      mkdirSync(folder, { recursive: true });
      const { argv, env } = await confine(confinee, { ...program, needs });
      // Git is stopped through its process group, which a program inside bubblewrap has left.
      if (process.platform === "linux") argv.splice(1, 0, "--die-with-parent");
      return { argv, env };
    },
    bringBack: (lock) => bringBack(worktree, lock),
  };
}
