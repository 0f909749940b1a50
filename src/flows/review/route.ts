import { createSeat, updateSeat } from "../../desk/seat.ts";
import { requireTask } from "../../jobs/root.ts";
import type { Outcome, Work } from "../../jobs/work.ts";
import { chooseModel } from "../../services/jev/choose-model.ts";
import { routeReview } from "../../services/jev/route-review.ts";
import { readOptions } from "../options.ts";
import { attemptBasis } from "./attempt.ts";
import { type ReviewOptions, ReviewSchema } from "./options.ts";

/** Decides how far a review must look and who does it, and gives that reviewer a seat. */
export async function route(work: Work): Promise<Outcome> {
  const { subject, candidates } = readOptions(work.root, ReviewSchema);

  // Jev gets the brief and the names of files, but no file's content.
  const { task, plan_artifacts, executable_proof, implementation } = attemptBasis(subject).input;
  const state = { task, plan_artifacts, executable_proof, changed_files: implementation?.changed_files };
  const routing = await routeReview(state, work.env);
  const { id: agent } = await chooseModel({ candidates, work: { review: task }, routing }, work.env);

  seatReviewer(work, subject);
  return { result: { summary: `${routing.classification}, for ${agent}`, routed: { routing, agent } } };
}

function seatReviewer({ desk, root }: Work, { address, runtime }: ReviewOptions["subject"]): void {
  const { project, id } = requireTask(root);
  const purpose = `Reviews ${project}/${id}.`;
  if (createSeat(desk, { address, role: "reviewer", project, ...runtime, purpose, reviews: id })) return;

  // The task may have had another driver at its last review.
  updateSeat(desk, address, (seat) => ({ ...seat, ...runtime, reviews: id, retired: undefined }));
}
