import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { mask, rememberSecrets } from "../../base/secrets/mask.ts";
import { readPolicyAt, requireNoLookAlike } from "../../desk/projects/policy-file.ts";
import type { Policy } from "../../desk/projects/project.ts";
import {
  POLICY_FILE,
  parseSharedPolicy,
  SHARED_KEYS,
  type SharedKey,
  type SharedPolicy,
  withSettings,
} from "../../desk/projects/shared-policy.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { commandFor } from "../../ecosystems/shell-text.ts";
import { knownSecrets } from "../../engine/known-secrets.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { listRuns, type Run, readRun, type Site } from "../../engine/records/run.ts";
import { namesIn } from "../../store/files.ts";
import { BrokenRecord, readRecordText, unlessBroken } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { writeWhole } from "../../store/write.ts";
import { usualMessage } from "./flow/commit-message.ts";
import { type TaskRunOptions, taskRunOptionsOf } from "./flow/run-options.ts";
import { type PolicySource, policyTip, resolvePolicy, sourceOf } from "./policy.ts";

export interface Setting {
  key: string;
  value: string[] | string | number;
  source: PolicySource;
}

export interface SettingsInForce {
  target: string;
  commit: string;
  /** `protect` comes twice where both of its lists hold. */
  settings: Setting[];
  files: Record<"project.yaml" | typeof POLICY_FILE, string>;
  /** The checkout's file says something else than the target's. */
  differs: boolean;
}

/** What a run for `target` would be given now. `own` holds a task's flags. */
export async function settingsInForce(
  open: OpenProject,
  own: Policy,
  target: string,
  env: NodeJS.ProcessEnv,
): Promise<SettingsInForce> {
  const { project, projectFile } = open;
  const { commit } = await policyTip(open, own, target);
  const policy = await resolvePolicy(open, own, commit, env);
  const { site, landing, shared, sources } = policy;

  const protect = own.protect ?? project.protect;
  const values: Record<SharedKey, Setting["value"]> = {
    check: policy.checks,
    setup: site.setup,
    teardown: site.teardown,
    copy: site.copy,
    protect: protect ?? shared.protect ?? [],
    rounds: policy.rounds,
    merge: landing.merge ?? "merge",
    branch_prefix: project.branch_prefix ?? shared.branch_prefix ?? "delivery/",
    commit_message: landing.commit_message ?? usualMessage(landing.merge),
  };
  const settings = SHARED_KEYS.flatMap((key): Setting[] => {
    const first = { key, value: values[key], source: sources[key] };
    const also = key === "protect" && protect && shared.protect;
    return also ? [first, { key, value: also, source: POLICY_FILE }] : [first];
  });

  const source = (key: string): PolicySource => sourceOf(key, own, project) ?? "default";
  const folderSource = sourceOf("folder", own, project) ?? (site.folder ? "inferred" : "default");
  settings.push(
    { key: "folder", value: site.folder ?? ".", source: folderSource },
    { key: "reviewers", value: policy.reviewers, source: source("reviewers") },
    { key: "land", value: policy.land, source: source("land") },
    { key: "remote", value: landing.remote, source: source("remote") },
  );
  if (own.allow) settings.push({ key: "allow", value: own.allow, source: "flag" });
  if (project.allow) settings.push({ key: "allow", value: project.allow, source: "project.yaml" });

  const file = join(open.repository.checkout, POLICY_FILE);
  const inCheckout = unlessBroken(() => parseSharedPolicy(file, readRecordText(file) ?? ""));
  const files = { "project.yaml": projectFile, [POLICY_FILE]: file };
  return { target, commit, settings, files, differs: !isDeepStrictEqual(inCheckout, shared) };
}

export interface SavedSettings {
  file: string;
  run: string;
  /** Only what the file did not say already. */
  written: SharedPolicy;
}

/** Writes the settings of the last run that passed into the checkout's file. It commits nothing. */
export async function saveSettings(
  desk: Store,
  open: OpenProject,
  task: Task | undefined,
  env: NodeJS.ProcessEnv,
): Promise<SavedSettings> {
  const { checkout } = open.repository;
  const file = join(checkout, POLICY_FILE);
  const passed = lastPassed(desk, open, task);
  const { shared: committed } = await readPolicyAt(checkout, passed.options.place.start);

  requireNoLookAlike(checkout, namesIn(checkout));
  if (!isWithin(realPath(checkout), realPath(file))) {
    throw new BrokenRecord(file, "This is a link out of the repository.", { hint: "Move it aside." });
  }
  const saved = readRecordText(file);
  const present = parseSharedPolicy(file, saved ?? "");

  // What the run took from the committed file must not undo an edit that has been made since.
  const isNews = (key: string, value: unknown): boolean =>
    [undefined, present[key as SharedKey], committed[key as SharedKey]].every(
      (known) => !isDeepStrictEqual(value, known),
    );
  const worked = Object.entries(settingsOf(open, passed, present));
  const written: SharedPolicy = Object.fromEntries(worked.filter(([key, value]) => isNews(key, value)));

  if (Object.keys(written).length > 0) {
    rememberSecrets(knownSecrets(passed.site, env));
    const text = withSettings(file, saved, written);
    requireShareable(file, text, written);
    writeWhole(file, text);
  }
  return { file, run: passed.run.id, written };
}

interface Passed {
  run: Run;
  site: Site;
  options: TaskRunOptions;
}

function lastPassed(desk: Store, { project: { project } }: OpenProject, task: Task | undefined): Passed {
  for (const row of listRuns(desk).rows.toReversed()) {
    const hasPassed = row.end?.outcome === "ready" || row.end?.outcome === "merged";
    if (!hasPassed || row.project !== project || (task && row.task !== task.id)) continue;

    const run = readRun(desk, row.id);
    const options = taskRunOptionsOf(run);
    if (options && run.site) return { run, site: run.site, options };
  }
  const message = `No run of ${task ? taskName(task) : project} has passed yet, so there are no settings to save.`;
  throw new Refusal("no-run", message, { hint: 'deskmoot run "<goal>" --check "<command>"' });
}

/** Defaults are left out. So is a setup that was inferred, wherever it would be inferred again. */
function settingsOf(
  { project }: OpenProject,
  { site, options }: Passed,
  present: SharedPolicy,
): SharedPolicy {
  const own: Policy = options.claim.run;
  const fromTop = (commands: string[]): string[] =>
    commands.map((command) => commandFor(site.folder ?? "", "", command));
  const unlessEmpty = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);
  const namesSetup = (own.setup ?? project.setup ?? site.folder) !== undefined;
  const protect = own.protect ?? project.protect ?? [];
  const kept = present.protect ?? [];

  return {
    check: fromTop(options.place.checks.filter((check) => check !== options.review?.gateCommand)),
    setup: namesSetup ? fromTop(site.setup) : undefined,
    teardown: unlessEmpty(fromTop(site.teardown)),
    copy: unlessEmpty(site.copy),
    // The file's own lines come last, so that no `!` of a flag takes one of them back.
    protect: protect.every((glob) => kept.includes(glob))
      ? undefined
      : [...protect.filter((glob) => !kept.includes(glob)), ...kept],
    rounds: own.rounds ?? project.rounds,
    merge: options.landing?.merge,
    branch_prefix: project.branch_prefix,
    commit_message: options.landing?.commit_message,
  };
}

function requireShareable(file: string, text: string, written: SharedPolicy): void {
  const refusal = (reason: string): Refusal =>
    new Refusal("not-shareable", `Nothing was written to ${file}. ${reason}`, {
      hint: "Write the file by hand, without that value.",
    });

  for (const [key, value] of Object.entries(written)) {
    const holdsSecret = [value].flat().some((each) => mask(String(each)) !== String(each));
    if (holdsSecret) throw refusal(`The ${key} holds what looks like a secret.`);
  }
  try {
    parseSharedPolicy(file, text);
  } catch (error) {
    throw error instanceof BrokenRecord ? refusal(error.reason) : error;
  }
}
