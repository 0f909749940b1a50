import { safeField, toTheSecond } from "../base/columns.ts";
import type { View } from "../base/view.ts";
import { indented } from "../base/view.ts";
import { short } from "../base/wording.ts";
import { noRepository } from "../features/sync/link.ts";
import { pathsOfRecord } from "../features/sync/record-paths.ts";
import { gitDirAt } from "../git/layout.ts";
import { hasLooseChanges, type LoggedCommit, logOfPaths } from "../git/log.ts";
import { findRepository } from "../git/repository.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: {
    record: field.positional(
      "<project>/<task>, a seat, the id of a thread, message, run or job, or a Desk path",
    ),
    limit: field.integer("How many commits to show, the newest first", { min: 1, default: 20 }),
  },
  examples: ["deskmoot log shop/retry-bug", "deskmoot log main@shop --limit 5", "deskmoot log models.yaml"],
  details: "The Desk is committed by `sync` and when a run ends, so one commit may hold several changes.",

  async run({ record, limit }, context) {
    const desk = await context.desk();
    const repository = await findRepository(desk.root);
    if (!repository) throw noRepository(desk);

    const paths = await pathsOfRecord(desk, record, { hasHistory: repository.head !== undefined });
    const commits = repository.head ? await logOfPaths(desk.root, paths, limit) : [];
    if (await hasLooseChanges(desk.root, paths)) {
      const remedy = gitDirAt(desk.root) ? " `deskmoot sync` commits them." : "";
      context.note(`${record} has changes that are in no commit yet.${remedy}`);
    }
    return { record, paths, commits };
  },

  text: ({ commits }, view) => commits.map((commit) => show(commit, view)).join("\n\n") || "No commits yet.",
});

function show({ commit, at, author, subject, changes }: LoggedCommit, view: View): string {
  const heading = `${view.yellow(short(commit))}  ${toTheSecond(at)}  ${safeField(author)}  ${safeField(subject)}`;
  const paint = (line: string): string => {
    if (line.startsWith("@@")) return view.dim("…");
    if (line.startsWith("+")) return view.green(line);
    return line.startsWith("-") ? view.red(line) : line;
  };
  const files = changes.map(({ file, diff }) =>
    [view.bold(safeField(file)), ...diff.split("\n").slice(1).map(paint)].join("\n"),
  );
  return [heading, ...files.map(indented)].join("\n");
}
