import { load } from "js-yaml";
import { gitList } from "../../../git/git.ts";
import { readFileAt, resolveCommit } from "../../../git/repository.ts";
import { UNREADABLE } from "../api/answers.ts";
import type { BranchRules, CommitCheck, GitHub, Pull } from "../api/types.ts";

const USUAL_START_MS = 60_000;
export const LATEST_START_MS = 10 * 60_000;

const PULLS_TO_LEARN_FROM = 3;

const EVENTS = ["push", "pull_request", "pull_request_target"];

/** A workflow that a pull request may start. It is `certain` if no filter could keep it from starting. */
export interface Trigger {
  path: string;
  certain: boolean;
  /** Set if only a run for this event counts. */
  event?: string;
  /** It starts again when a draft is marked as ready. */
  followsDraft?: boolean;
}

export async function triggersAt(repository: string, commit: string, base: string): Promise<Trigger[]> {
  if (!(await resolveCommit(repository, commit))) return [];
  const listing = ["ls-tree", "--full-tree", "--name-only", "-z", commit, ".github/workflows/"];
  const paths = (await gitList(repository, listing)).filter((path) => /\.ya?ml$/.test(path));

  const triggers: Trigger[] = [];
  for (const path of paths)
    triggers.push(...triggerIn(path, (await readFileAt(repository, commit, path)) ?? "", base));
  return triggers;
}

export function triggerIn(path: string, text: string, base: string): Trigger[] {
  let on: unknown;
  try {
    on = Object(load(text)).on;
  } catch {
    // GitHub reports a file that it cannot read as a failed run.
    return [{ path, certain: false }];
  }

  const named = typeof on === "string" || Array.isArray(on);
  const events = named ? [on].flat().map((event) => [event, {}] as const) : Object.entries(Object(on));
  const starts = events.filter(([event]) => EVENTS.includes(String(event)));
  if (starts.length === 0) return [];

  const isCertain = ([event, filters]: (typeof starts)[number]): boolean =>
    Object.entries(Object(filters)).every(
      ([filter, values]) =>
        event === "pull_request" && filter === "branches" && [values].flat().includes(base),
    );
  const followsDraft = starts.some(([, filters]) =>
    [Object(filters).types].flat().includes("ready_for_review"),
  );

  // The push comes before the pull request, so its run can be over before the other run exists.
  const later = starts.length > 1 ? starts.filter(([event]) => event === "pull_request") : [];
  return [
    { path, certain: starts.some(isCertain), followsDraft },
    ...later.map((start) => ({ path, certain: isCertain(start), event: String(start[0]) })),
  ];
}

export function hasRun(checks: CommitCheck[], { path, event }: Trigger): boolean {
  return checks.some((check) => check.workflow === path && (event === undefined || check.event === event));
}

/** A run that skipped a draft looks green, until the run that follows the draft's end appears. */
export function missingAfterDraft(
  checks: CommitCheck[],
  triggers: Trigger[],
  quietMs: number,
): CommitCheck[] {
  const wasSkipped = ({ path }: Trigger): boolean => {
    const runs = checks.filter(({ workflow, event }) => workflow === path && event !== "push");
    return runs.length > 0 && runs.every(({ summary }) => summary === "skipped");
  };
  const due =
    quietMs < USUAL_START_MS ? triggers.filter((each) => each.followsDraft && wasSkipped(each)) : [];
  return due.map(({ path }) => expected(path));
}

/** The required checks that have not reported. A status does not say which app set it. */
export function missingRequired(
  checks: CommitCheck[],
  { required }: Pick<BranchRules, "required">,
): CommitCheck[] {
  const isFrom = (check: CommitCheck, app = -1): boolean => app < 0 || (check.app ?? app) === app;
  // A rule names a job, never a whole workflow.
  const named = checks.filter(({ workflow, job }) => workflow === undefined || job !== undefined);
  const missing = required.filter(
    ({ name, app }) => !named.some((check) => check.name === name && isFrom(check, app)),
  );
  return [...new Set(missing.map(({ name }) => name))].map((name) => expected(name));
}

/**
 * The workflows that have no run yet. One that filters may have left out is given up on after a while. One that
 * is certain never is, if GitHub lists it as active in `states`. Without `states`, a run may be hidden.
 */
export function missingWorkflows(
  checks: CommitCheck[],
  triggers: Trigger[],
  states: Map<string, string> | undefined,
  ageMs: number,
): CommitCheck[] {
  if (!states) return [UNREADABLE];
  const hasAnyRun = checks.some(({ workflow }) => workflow !== undefined);

  return triggers.flatMap((trigger): CommitCheck[] => {
    const { path, certain } = trigger;
    const state = states.get(path);
    if (hasRun(checks, trigger) || state?.startsWith("disabled")) return [];
    if (ageMs < (certain || !hasAnyRun ? LATEST_START_MS : USUAL_START_MS)) return [expected(path)];
    return certain && state === "active"
      ? [{ ...expected(path), state: "halted", summary: "never started" }]
      : [];
  });
}

/**
 * The checks from outside Actions that are usual here and have not reported. No file announces them, and GitHub
 * makes a check suite even for an app that never runs one, so they are learnt from earlier pull requests.
 */
export async function missingServices(
  github: GitHub,
  checks: CommitCheck[],
  base: Pull["base"],
  ageMs: number,
): Promise<CommitCheck[]> {
  if (ageMs >= LATEST_START_MS) return [];

  // Bots add checks of their own to their pull requests.
  const merged = (await github.latelyMerged(base.branch)).filter(({ author }) => !author.endsWith("[bot]"));
  const heads = merged.slice(0, PULLS_TO_LEARN_FROM).map(({ head }) => head.commit);
  // The base is only second best, as it also has the checks that follow a merge.
  const commits = heads.length > 0 ? heads : [base.commit];

  const earlier: string[][] = [];
  for (const commit of commits) earlier.push(await github.outsideChecks(commit));
  const isUsual = (name: string): boolean =>
    earlier.filter((names) => names.includes(name)).length >= earlier.length / 2;
  return [...new Set(earlier.flat())]
    .filter((name) => isUsual(name) && !checks.some((check) => check.name === name))
    .map((name) => expected(name));
}

export function expected(name: string): CommitCheck {
  return { name, state: "expected", summary: "", url: undefined };
}
