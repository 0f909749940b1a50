import { mask } from "../../base/secrets/mask.ts";
import { plural } from "../../base/wording.ts";
import { rememberTaskSecrets } from "../../engine/known-secrets.ts";
import { looseWorkIn } from "../../engine/workspaces/writer.ts";
import { openTask } from "../../features/tasks/open-task.ts";
import { changedFiles, diffText } from "../../git/changes.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { rangeOf } from "./diff-range.ts";

const DIFF_BYTES = 32 * 1024 * 1024;

export default defineCommand({
  input: { task: field.task(), stat: field.flag("List the files only") },
  examples: ["deskmoot task diff shop retry-bug", "deskmoot task diff shop/retry-bug --stat"],
  async run({ task: name, stat }, context) {
    const desk = await context.desk();
    const { task, open } = await openTask(desk, { task: name }, context);
    const { repository } = open.project;

    const { base, commit, worktree } = await rangeOf(desk, open, task);
    if (worktree && (await looseWorkIn(repository, worktree)).length > 0) {
      context.warn(`${worktree} also holds uncommitted work, which is not shown.`);
    }

    const files = await changedFiles(repository, base, commit);
    if (stat) return { base, commit, files };

    rememberTaskSecrets(desk, task, context.env);
    const { text, omitted } = await diffText(repository, base, commit, DIFF_BYTES);
    if (omitted.length > 0)
      context.warn(
        `Over 32 MB, so it leaves out ${plural(omitted.length, "file")}. See git diff ${base} ${commit}`,
      );
    return { base, commit, files, diff: mask(text) };
  },
  text({ files, diff }, view) {
    if (diff === undefined)
      return view.columns(files.map(({ path, added, removed }) => [path, `+${added}`, `-${removed}`]));
    const painted = diff.replace(/^[-+@].*/gm, (line) =>
      (line[0] === "+" ? view.green : line[0] === "-" ? view.red : view.cyan)(line),
    );
    return painted.replace(/\n$/, "");
  },
});
