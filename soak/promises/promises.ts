import { lostEdits, overlappingAttempts, repeatedJobs, wastedAnswers } from "./attempts.ts";
import type { Evidence } from "./evidence.ts";
import {
  brokenRecords,
  miscountedTexts,
  mislandedTasks,
  undeliveredMail,
  unfinishedRuns,
} from "./records.ts";

/** Each promise gives the cases that break it. */
export const PROMISES: Record<string, (evidence: Evidence) => string[]> = {
  "Every record is whole": brokenRecords,
  "What was reported as saved is there once": miscountedTexts,
  "Every stored message is delivered": undeliveredMail,
  "A done job never runs again": repeatedJobs,
  "A job never has two live attempts": overlappingAttempts,
  "No answer is paid for twice": wastedAnswers,
  "No edit of an agent is lost": lostEdits,
  "Every run can be finished": unfinishedRuns,
  "Each task lands once": mislandedTasks,
  "The target always passes the check": ({ tips }) =>
    tips.flatMap(({ commit, passes }) => (passes ? [] : commit)),
  "The user's checkout is intact": ({ checkout: { before, after } }) =>
    before === after ? [] : [`it was ${before}, and is ${after}`],
  "No command crashes or hangs": ({ mishaps }) => mishaps,
  "Following the hints settles everything": ({ complaints }) => complaints,
  "Nothing is left behind": ({ leftovers }) => leftovers,
};

export function brokenPromises(evidence: Evidence): string[] {
  return Object.entries(PROMISES).flatMap(([promise, breaches]) =>
    breaches(evidence).map((breach) => `${promise}: ${breach}`),
  );
}
