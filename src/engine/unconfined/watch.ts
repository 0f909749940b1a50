import { commandLine } from "../../base/shell-word.ts";
import { existsSync, rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Refusal, unlessRefused } from "../../base/refusal.ts";
import { findTask } from "../../desk/tasks/task.ts";
import { gitDirAt } from "../../git/layout.ts";
import { commonDir } from "../../git/repository.ts";
import { readIfThere } from "../../store/files.ts";
import { createWhole } from "../../store/write.ts";
import { jobFolder, runIdOf } from "../records/job.ts";
import { endRun } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import type { OutsideChange } from "./change.ts";
import { type RefState, readRefState, refChanges } from "./refs.ts";
import { findHooksFolder, readSettingFiles, type SettingFiles, settingChanges } from "./settings.ts";

const NAMED_CHANGES = 20;

/** What a sandbox would have kept from the job. */
interface Baseline {
  repository?: RefState & { commonDir: string };
  hooksFolder?: string;
  files: SettingFiles;
  criteria?: string[];
}

/**
 * Does the action of a job that no sandbox confines, and ends its run if that changed the repository or the policy.
 * The job keeps its result, so that `resume` pays for nothing twice.
 */
export async function watchingForChanges(
  work: Work,
  action: (work: Work) => Promise<Outcome>,
): Promise<Outcome> {
  // It is on file because an attempt outlives a killed runner.
  const file = jobFolder(work.desk, work.job.id, "baseline.json");
  const kept = readIfThere(file);
  const before = kept ? (JSON.parse(kept) as Baseline) : await readBaseline(work);
  if (!kept) createWhole(file, JSON.stringify(before), 0o600);

  return action(work).finally(async () => {
    const changes = await changesSince(work, before);
    const refusal = changes.length > 0 ? stopRun(work, changes) : undefined;
    rmSync(file, { force: true });
    if (refusal) throw refusal;
  });
}

async function readBaseline(work: Work): Promise<Baseline> {
  const { site } = work.run;
  const common = site && gitDirAt(site.repository) && (await commonDir(site.repository));
  const hooksFolder = common ? await findHooksFolder(work) : undefined;
  return {
    hooksFolder,
    repository: common ? { commonDir: common, ...(await readRefState(common)) } : undefined,
    files: await readSettingFiles(work, common, hooksFolder),
    criteria: criteriaOf(work),
  };
}

function criteriaOf({ desk, run: { project, task } }: Work): string[] | undefined {
  if (!project || !task) return undefined;
  return unlessRefused(() => findTask(desk, project, task))?.done_when.map(({ text }) => text);
}

async function changesSince(work: Work, before: Baseline): Promise<OutsideChange[]> {
  const { repository } = before;
  // A repository that has moved is followed elsewhere, and there is nothing here to compare.
  if (repository && !existsSync(repository.commonDir)) return [];

  const files = await readSettingFiles(work, repository?.commonDir, before.hooksFolder);
  return [
    ...(repository ? await refChanges(work, repository.commonDir, repository) : []),
    ...(await settingChanges(work, before.files, files)),
    ...criteriaChanges(work, before.criteria),
  ];
}

function criteriaChanges(work: Work, before: string[] | undefined): OutsideChange[] {
  if (!before || isDeepStrictEqual(before, criteriaOf(work))) return [];

  const { project = "", task = "" } = work.run;
  const flags = before.flatMap((text) => ["--done-when", text]);
  const undo = commandLine("deskmoot", "task", "amend", project, task, ...flags);
  return [{ what: `the criteria of ${project}/${task} changed`, undo }];
}

/** A board's or a fleet's job has no run of its own here, so for one of those it gives the job's failure. */
function stopRun({ desk, run, job }: Work, changes: OutsideChange[]): Refusal | undefined {
  const named = changes.slice(0, NAMED_CHANGES);
  const more = changes.length > named.length ? `; and ${changes.length - named.length} more` : "";
  const list = named.map(({ what }) => what).join("; ");
  const reason = `While ${job.name} ran without a sandbox, ${list}${more}.`;
  const undo = [
    "Nothing was put back. Unless it was you, undo it:",
    ...named.map((each) => `  ${each.undo}`),
  ];
  if (run.board || run.flow === "fleet")
    return new Refusal("changed-outside", reason, { hint: undo.join("\n") });

  // A backlog's other tasks would build on the change.
  for (const id of run.parent ? [run.id, runIdOf(run.parent)] : [run.id]) {
    endRun(desk, id, {
      outcome: "failed",
      reason,
      hint: [...undo, `Then: deskmoot resume ${id}`].join("\n"),
    });
  }
  return undefined;
}
