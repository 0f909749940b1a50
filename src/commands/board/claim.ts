import { Refusal } from "../../base/refusal.ts";
import { shellWord } from "../../base/shell-word.ts";
import { commandOf, type Job } from "../../engine/records/job-schema.ts";
import { readRun, requireOwn } from "../../engine/records/run.ts";
import { jobContextOf } from "../../engine/runner/drive-run.ts";
import { Work } from "../../engine/work.ts";
import { type OpenBoard, openBoard, settle, settleAfter } from "../../features/board/board.ts";
import { handOut } from "../../features/board/by-hand.ts";
import { type Claim, type Claimant, claimJob, claimNext } from "../../features/board/claim.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { boardJob, claimerField, requireClaimer } from "./subject.ts";

export default defineCommand({
  input: {
    id: field.optionalPositional("A job to take, instead of the most urgent"),
    by: claimerField,
    type: field.list("Take only a job of this type", { placeholder: "T", commas: true }),
  },
  examples: ["deskmoot board claim --by main@shop --type review"],
  details: "The job is yours until you complete or fail it, or it is cancelled. Exits 1 when none is ready.",

  async run({ id, by, type }, context) {
    const desk = await context.desk({ orEmpty: true });
    const claimant = { name: requireClaimer(by), types: type };
    const board = openBoard(context, desk);
    const { run, job, lock } = await (id === undefined ? next(board, claimant) : named(board, id, claimant));

    const work = new Work(jobContextOf(context, desk), run, job);
    try {
      const brief = await handOut(work);
      return { ...work.job, brief };
    } finally {
      lock.release();
      await settleAfter(board, run.id);
    }
  },

  text: (job, view) =>
    [
      job.id,
      commandOf(job) === undefined ? job.brief : `Run: ${commandOf(job)}\n\n${job.brief}`.trim(),
      whereToWork(job),
      `When it is done: ${view.command(`deskmoot board complete ${job.id} --by ${shellWord(job.claimed?.by ?? "")} --result "…"`)}`,
    ]
      .filter(Boolean)
      .join("\n\n"),
});

async function next(board: OpenBoard, claimant: Claimant): Promise<Claim> {
  board.survey();
  const claim = claimNext(board, claimant);
  if (claim) return claim;

  for (const runId of board.postedRuns) await settle(board, runId);
  const ofType = claimant.types.length > 0 ? ` of type ${claimant.types.join(" or ")}` : "";
  throw new Refusal("none-ready", `No job${ofType} is ready to be claimed.`, { hint: "deskmoot board list" });
}

function named(board: OpenBoard, id: string, claimant: Claimant): Claim {
  const job = boardJob(board.desk, id);
  requireOwn(board.desk, readRun(board.desk, job.root));

  const state = board.stateOf(job);
  const claim = state === "ready" ? claimJob(board, job, claimant) : undefined;
  if (claim) return claim;

  const cause = state === "ready" ? "is a worker's to finish" : `is ${state}`;
  throw new Refusal("not-ready", `Job ${job.id} ${cause}, so it cannot be claimed.`, {
    hint: "deskmoot board list",
  });
}

function whereToWork({ place }: Job): string | undefined {
  if (place?.kind === "branch") return `Work in ${place.worktree}, on the branch ${place.branch}.`;
  return place?.kind === "commit" ? `The code is at commit ${place.commit}.` : undefined;
}
