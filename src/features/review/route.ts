import { createSeat, updateSeat } from "../../desk/seats/seat.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { readOptions } from "../../engine/flow.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { requireTask } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { taskExcerpt, weakestSufficient } from "../../integrations/jev/agent-choice.ts";
import { routeReview } from "../../integrations/jev/client.ts";
import { UNROUTED } from "../../integrations/jev/flow.ts";
import { ReviewSchema } from "./flow/behavioral-review.ts";

/** Decides how far a review must look and who does it. */
export async function route(work: Work<Job<"route">>): Promise<Outcome<"route">> {
  const { desk, run, job, env } = work;
  const { task: id, candidates, ...files } = job.routes;
  const task = readTask(desk, run.project ?? "", id);

  // Jev gets the brief and the names of files, but no file's content.
  const outline = taskExcerpt(task);
  const routing = task.withheld ? UNROUTED : await routeReview({ task: outline, ...files }, env);
  const { agent } = await weakestSufficient(desk, candidates, { review: outline }, env, routing);

  if (run.flow === "review") seatReviewer(work);
  return { result: { summary: `${routing.classification}, for ${agent}`, routed: { routing, agent } } };
}

/** A launched review may go on in a pane, so its reviewer has a seat on file. */
function seatReviewer({ desk, run }: Work): void {
  const { address, runtime } = readOptions(run, ReviewSchema).subject;
  const { project, id } = requireTask(run);
  const purpose = `Reviews ${project}/${id}.`;
  if (createSeat(desk, { address, role: "reviewer", project, ...runtime, purpose, reviews: id })) return;

  // The task may have had another driver at its last review.
  updateSeat(desk, address, (seat) => ({ ...seat, ...runtime, reviews: id, retired: undefined }));
}
