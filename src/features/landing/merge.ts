import type { Job } from "../../engine/records/job-schema.ts";
import { requireSite } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { changedFiles } from "../../git/changes.ts";
import { git, gitList } from "../../git/git.ts";
import { hasHook } from "../../git/hooks.ts";
import { buildMerge } from "../../git/merge.ts";
import { mergeBase, treeOf } from "../../git/repository.ts";
import { conformMessage, otherForms, readConvention } from "../../git/subjects.ts";
import type { Landing } from "./actions.ts";
import { baseBehind, turnToLeave } from "./queue/order.ts";
import { QueuePlace } from "./queue/place.ts";
import { newCommandsAt } from "./read-gate.ts";

/** Joins the queue and builds the commit that would land after those in front. No branch or checkout changes. */
export async function mergeOntoTarget(work: Work<Job<"merge">>): Promise<Outcome<"merge">> {
  const { repository } = requireSite(work.run);
  const { landing } = work.job;
  const place = await QueuePlace.of(work, landing.target);
  if (landing.resolves && !place.hasPlace) await yieldToResolvers(repository, landing, place);

  for (;;) {
    place.post({});
    const { commit: onto } = await place.awaitTurn(baseBehind);
    const built = await buildLanding(repository, landing, onto);
    if ("commit" in built) {
      place.post({ merge: { onto, commit: built.commit } });
      return { result: { onto, ...built, commands: await newCommandsAt(work, onto) } };
    }

    // The conflict may be with work that never lands.
    place.post({ merge: { onto }, verdict: "red" });
    const turn = await place.awaitTurn((front, tip) => turnToLeave(front, tip, onto));
    if (turn.kind !== "go") continue;

    if (landing.resolves) place.conflicts.join(built.conflicts);
    place.stepOut();
    // After a wait the target has moved, and the driver must get the conflict as it is then.
    if (!(await place.conflicts.awaitTurn()))
      return { result: { onto, ...built, commands: await newCommandsAt(work, onto) } };
  }
}

/** To land a change to a file that another run is resolving would send that run back to its driver. */
async function yieldToResolvers(
  repository: string,
  { target, head }: Landing,
  { conflicts }: QueuePlace,
): Promise<void> {
  const contested = conflicts.contested();
  if (contested.size === 0) return;

  const base = await mergeBase(repository, await requireTip(repository, target), head);
  const changed = base === undefined ? [] : await changedFiles(repository, base, head);
  const shared = changed.map(({ path }) => path).filter((path) => contested.has(path));
  if (shared.length > 0) conflicts.join(shared);
  await conflicts.awaitTurn();
}

/** The commit that would land on `onto`, which is `onto` itself if it has the work already. */
async function buildLanding(
  repository: string,
  landing: Landing,
  onto: string,
): Promise<{ commit: string; tree?: string } | { conflicts: string[] }> {
  const { head, squash } = landing;
  // A squash has no parent that says what it took in, so its message does.
  const trailer = `Deskmoot-Squashed: ${head}`;
  const search = [
    "rev-list",
    "--max-count=1",
    "--fixed-strings",
    `--grep=${trailer}`,
    onto,
    `^${head}`,
    "--",
  ];
  const base = await mergeBase(repository, onto, head);
  // A target that has not moved since the branch left it has no commits to search.
  if (base === head || (base !== onto && (await git(repository, search)) !== "")) return { commit: onto };

  const message = landing.templated ? landing.message : await conformedMessage(repository, landing, onto);
  if (!squash) return buildMerge(repository, { onto, head, message });

  const [built, before] = await Promise.all([
    buildMerge(repository, { onto, head, message: `${message.trimEnd()}\n${trailer}`, squash }),
    treeOf(repository, onto),
  ]);
  return "tree" in built && built.tree === before ? { commit: onto } : built;
}

/** No hook sees this commit, so where one judges messages, a subject that it took on the branch is the guide. */
async function conformedMessage(
  repository: string,
  { head, branch, message, squash }: Landing,
  onto: string,
): Promise<string> {
  const convention = await readConvention(repository, onto);
  if (!squash && convention.prefix === undefined) return message;

  const [paths, subjects, isJudged] = await Promise.all([
    gitList(repository, ["diff", "--name-only", "-z", `${onto}...${head}`, "--"]),
    gitList(repository, ["log", "-z", "--reverse", "--no-merges", "--format=%s", `${onto}..${head}`, "--"]),
    hasHook(repository, "commit-msg"),
  ]);

  const [line = "", ...rest] = message.split("\n");
  const title = line.replace(`Merge ${branch}: `, "");
  const usual = conformMessage(title, convention, paths);
  const forms = [usual, ...otherForms(title, convention, paths)];
  const taken = forms.find((form) => subjects.includes(form.split("\n")[0] ?? "")) ?? subjects[0];
  return [(isJudged && taken) || usual, ...rest].join("\n");
}
