import { plural } from "../base/wording.ts";
import { applySweep, planSweep, previewOf, type Swept } from "../features/gc/sweep.ts";
import { defineCommand, EXIT } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: {
    dryRun: field.flag("Say what would go, and remove nothing"),
    olderThan: field.duration("The age from which the logs of ended runs and unused package caches go", {
      default: "7d",
    }),
  },
  details:
    "Clears the worktrees and branches of landed work, throwaway worktrees that a kill or an earlier clone left, old logs, and unused package caches and lock files, in every project. What is unmerged, uncommitted or in use stays, and so do all records.",
  examples: ["deskmoot gc --dry-run", "deskmoot gc --older-than 1d"],
  async run({ dryRun, olderThan }, context): Promise<Swept[]> {
    const { env, signal, warn, registry } = context;

    const desk = await context.desk({ orEmpty: true });
    const plan = await planSweep({ desk, env, signal, warn, registry }, olderThan);
    return dryRun ? plan.map(previewOf) : applySweep(plan, signal);
  },
  text(swept, view) {
    if (swept.length === 0) return "Nothing to clear.";

    const isSummed = ({ kind, reason }: Swept): boolean => kind === "logs" && !reason;
    const rows = swept
      .filter((each) => !isSummed(each))
      .map(({ outcome, kind, name, reason }) => [outcome, kind, reason ? `${name}: ${reason}` : name]);

    const logs = swept.filter(isSummed);
    const megabytes = logs.reduce((sum, { bytes = 0 }) => sum + bytes, 0) / 1024 ** 2;
    if (logs[0])
      rows.push([logs[0].outcome, "logs", `of ${plural(logs.length, "run")}, ${megabytes.toFixed(1)} MB`]);
    return view.columns(rows);
  },
  exitStatus: (swept) => (swept.some(({ outcome }) => outcome === "failed") ? EXIT.failed : EXIT.done),
});
