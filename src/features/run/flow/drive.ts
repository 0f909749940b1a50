import { cut, plural } from "../../../base/wording.ts";
import type { DoneJob, JobResult } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { personSection } from "../../tasks/brief.ts";
import { entryOf, writersIn } from "../../tasks/run-options.ts";
import { driverPrompt, followupPrompt, objectionSection } from "./prompts.ts";
import type { Objection, Story } from "./state.ts";

const SUMMARY_LENGTH = 2000;
const SUBJECT_LENGTH = 72;
const MOST_CATCH_UPS = 8;

interface Round {
  objection?: Objection;
  /** The branch as the round finds it. */
  from?: Delivery;
  /** Names a turn that costs no round, as the driver is not at fault for it. */
  free?: "catch up" | "reword" | "ignored files";
}

/** One round of the driver. Turns that only wait for a person cost no further round. */
export function drive(story: Story, round: Round): Delivery {
  const { objection, from, free } = round;
  story.script.record({ kind: "return" });
  const { feedback, place } = story.options;
  const news = objection ? [objectionSection(objection)] : feedback ? [personSection(feedback)] : [];

  if (free === "catch up") news.push(personSection(countCatchUp(story, objection)));
  if (!free) {
    if (story.roundsLeft === 0) news.push(personSection(askForMoreRounds(story, objection)));
    story.roundsLeft--;
  }
  // Until a commit holds a round's work, the next commit is still that round's.
  if (from?.refusal === undefined) story.roundMessage = subjectOf(story, round);

  let before = from?.commit ?? place.start;
  for (let said = news; ; ) {
    const job = takeTurn(story, said, round);
    const { delivery } = job.result;

    const advanced = delivery.commit !== before || delivery.refusal !== undefined;
    const stopped = waitForPerson(story, job, advanced || free === "ignored files");
    if (stopped === undefined) return delivery;
    said = [...news, personSection(stopped || "What stopped you has been seen to. Go on.")];
    before = delivery.commit;
  }
}

/** Nothing for a branch's first work, which the task's title describes. */
function subjectOf({ options }: Story, { objection, from }: Round): string | undefined {
  const { place, feedback } = options;
  if (objection?.merge) return objection.subject ?? `Catch up with ${place.target}`;
  if (!(from ? from.files.length > 0 : place.has_work)) return undefined;

  const asked = objection ? (objection.subject ?? "Fix the failing checks") : feedback;
  return asked && cut(asked.trim().split(/\r?\n/, 1)[0] ?? "", SUBJECT_LENGTH);
}

/** Gives a person's instructions, if it took one to go on. */
function countCatchUp(story: Story, objection: Objection | undefined): string {
  if (++story.catchUps <= MOST_CATCH_UPS) return "";

  story.catchUps = 1;
  const reason = `Other work got in its way again, after the driver had caught up ${MOST_CATCH_UPS} times.`;
  return story.halt("paused", `${reason} ${objection?.reason}`, `${story.resumeCommand} continue`);
}

function askForMoreRounds(story: Story, objection: Objection | undefined): string {
  const { rounds } = story.options;
  const spent = `Not done after ${plural(story.turns - story.freeTurns, "round")}.`;
  const byHand = `or fix it by hand and: deskmoot run --task ${story.project}/${story.task}`;
  const denied = deniedTo(story);
  const reason = [spent, objection?.reason, objection?.notice, denied && `${denied} ${remedyFor(story)}.`]
    .filter(Boolean)
    .join(" ");

  const instructions = story.halt(
    "failed",
    reason,
    `${story.resumeCommand} retry "<instructions>"\n${byHand}`,
  );
  story.roundsLeft = rounds;
  return instructions;
}

function takeTurn(story: Story, news: string[], { objection, from, free }: Round): DoneJob<"implement"> {
  const { place, claim, allow, autonomy, timeout } = story.options;
  const { session, driver } = story;
  const turn = ++story.turns;
  if (free) story.freeTurns++;

  const job = story.script.job({
    key: `implement-${turn}`,
    name: free ?? `implement ${turn - story.freeTurns}`,
    action: "implement",
    seat: claim.assignee,
    agent: driver,
    fallbacks: successorsOf(entryOf(story.options, driver ?? ""), story.options),
    autonomy,
    allow,
    timeout,
    notices: objection?.notice ? [objection.notice] : undefined,
    place: {
      ...place,
      merge: objection?.merge,
      secrets_named: objection?.secrets,
      round_message: story.roundMessage,
      has_work: from ? from.files.length > 0 : place.has_work,
    },
    prompt: driverPrompt(story, news),
    followup: session && news.length > 0 ? { session, prompt: followupPrompt(news) } : undefined,
  });

  for (const writer of writersIn(job.attempts)) story.writers.add(writer);
  if (job.reopened?.instructions) story.guidance.push(job.reopened.instructions);
  if (story.dispute && !free) story.dispute.reply = gist(job.result);
  story.writing.push(job);
  story.driver = job.agent;
  story.denials = job.result.denials;
  story.session = job.attempts.at(-1)?.session;
  story.checkpoint(
    "active",
    `${job.agent}, turn ${turn}: ${gist(job.result)}`,
    "Pass the checks and the review.",
  );
  return job;
}

/** Those after it in the portfolio, then those before. Below Jev's choice none will do, so they come last. */
function successorsOf(agent: string, { portfolio, choice }: Story["options"]): string[] {
  const position = portfolio.indexOf(agent);
  const stronger = portfolio.slice(0, Math.max(position, 0));
  const weaker = portfolio.slice(position + 1);
  return choice?.by === "jev" ? [...stronger.toReversed(), ...weaker] : [...weaker, ...stronger];
}

/** Gives what the person said, if the turn could not go on without one. */
function waitForPerson(
  story: Story,
  { agent = "The driver", result }: DoneJob<"implement">,
  advanced: boolean,
): string | undefined {
  const denied = deniedTo(story);
  const remedy = remedyFor(story);

  if (result.decision === "blocked" || (result.questions && result.decision !== "implemented")) {
    const question = [
      result.summary ?? (result.questions ? "" : gist(result)),
      ...(result.questions ?? []),
      denied,
    ];
    return story.consult(agent, question.filter(Boolean).join("\n"), denied && `${remedy}, or just answer: `);
  }
  if (denied && !advanced) {
    return story.halt("paused", `${denied} It changed nothing.`, `${remedy}.\nThen: ${story.resumeCommand}`);
  }
  if (result.decision === "failed") {
    return story.halt(
      "failed",
      `${agent} gave up: ${gist(result)}`,
      `${story.resumeCommand} retry "<instructions>"`,
    );
  }
  return undefined;
}

function deniedTo({ driver = "The driver", denials }: Story): string | undefined {
  return denials && `${driver} was not allowed to use: ${denials.join(", ")}.`;
}

function remedyFor({ project }: Story): string {
  return `List what it needs under allow in work/${project}/project.yaml of the Desk`;
}

function gist({ summary, answer }: JobResult): string {
  return (summary ?? answer ?? "").trim().slice(-SUMMARY_LENGTH) || "(no answer)";
}
