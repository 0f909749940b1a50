import { plural } from "../base/wording.ts";
import { totalBytes } from "../features/gc/holdings.ts";
import { applySweep, planSweep, previewSweep, type Swept } from "../features/gc/sweep.ts";
import { defineCommand, EXIT } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: {
    dryRun: field.flag("Say what would go and what stays, with its size and the reason; remove nothing"),
    olderThan: field.duration(
      "Remove the logs of ended runs, unused attachments and package caches once they are this old",
      {
        default: "7d",
      },
    ),
  },
  details:
    "In every project, it removes the worktrees and branches of landed work, the temporary worktrees " +
    "that a killed run or an earlier clone left behind, old logs, and unused package caches and lock " +
    "files. It keeps whatever is unmerged, uncommitted or in use, and all records.",
  examples: ["deskmoot gc --dry-run", "deskmoot gc --older-than 1d"],
  async run({ dryRun, olderThan }, context): Promise<Swept[]> {
    const { env, signal, warn, registry } = context;

    const desk = await context.desk({ orEmpty: true });
    const sweep = { desk, env, signal, warn, registry };
    return dryRun ? previewSweep(sweep, olderThan) : applySweep(await planSweep(sweep, olderThan), signal);
  },
  text(swept, view, { dryRun }) {
    if (swept.length === 0) return "Nothing to clear.";

    const isSummed = ({ kind, reason }: Swept): boolean => kind === "logs" && !reason;
    const logs = swept.filter(isSummed);
    const summed = logs
      .slice(0, 1)
      .map((first) => ({ ...first, name: `of ${plural(logs.length, "run")}`, bytes: totalBytes(logs) }));
    const things = [...swept.filter((each) => !isSummed(each)), ...summed];
    if (!dryRun) return view.columns(things.map((each) => [each.outcome, each.kind, removalText(each)]));

    const going = things.filter(({ outcome }) => outcome === "removable");
    const kept = things.filter(({ outcome }) => outcome === "kept");
    const rows = [...going, ...kept].map(({ outcome, kind, name, reason, bytes }) => [
      outcome,
      kind,
      bytes === undefined ? "" : size(bytes),
      reason ? `${name}: ${reason}` : name,
    ]);
    return `${view.columns(rows)}\n\n${size(totalBytes(going))} would go, and ${size(totalBytes(kept))} stays.`;
  },
  exitStatus: (swept) => (swept.some(({ outcome }) => outcome === "failed") ? EXIT.failed : EXIT.done),
});

function removalText({ name, reason, bytes }: Swept): string {
  if (reason) return `${name}: ${reason}`;
  return bytes === undefined ? name : `${name}, ${size(bytes)}`;
}

function size(bytes: number): string {
  if (bytes < 1024 ** 2) return `${Math.ceil(bytes / 1024)} KB`;
  return bytes < 1024 ** 3 ? `${(bytes / 1024 ** 2).toFixed(1)} MB` : `${(bytes / 1024 ** 3).toFixed(1)} GB`;
}
