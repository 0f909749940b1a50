import { cut, short } from "../../../base/wording.ts";
import { protectedAmong } from "../../../desk/gate/changed-paths.ts";
import {
  acceptCommand,
  describeLeaks,
  describeProtectedChanges,
  type Leak,
  placeOfLeak,
} from "../../../desk/gate/gate.ts";
import { describeDoubt, type Evidence } from "../../../desk/tasks/evidence.ts";
import { preparationOf } from "../../../desk/tasks/proof.ts";
import { lostNetwork } from "../../../ecosystems/diagnose.ts";
import { quoted } from "../../../engine/agent-jobs/wording.ts";
import { otherCommandsHint } from "../../../engine/flow.ts";
import { describeExit, lastLines } from "../../../engine/programs/shell.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import type { CommandExit, Delivery } from "../../../engine/records/result.ts";
import { checkedChange, checkJob, earlierPass, isRed, untilRed } from "../../checks/flow.ts";
import { examineCommit } from "../../evidence/flow/examine.ts";
import { personSection } from "../../tasks/flow/brief.ts";
import { redOn } from "../../tasks/flow/earlier-red.ts";
import type { Objection, TaskFlowState } from "./state.ts";

const QUOTED_LENGTH = 500;
const NOT_EXECUTABLE = 126;
const NOT_FOUND = 127;

/** All that can be said against a branch without asking a model. */
export function checkBranch(state: TaskFlowState, delivery: Delivery): Objection | undefined {
  const { refusal, files } = delivery;
  const { place } = state.options;

  if (refusal !== undefined) {
    return { reason: `The commit was refused: ${lastLines(refusal, 1)}`, details: quoted(refusal) };
  }
  const leak = checkSecrets(state, delivery);
  if (leak) return leak;

  if (files.length === 0) {
    const details =
      "Make the change by editing files in your folder. If none is needed, decide `blocked` and say why.";
    return { reason: `The branch has no change from ${place.target}.`, details };
  }

  return checkProtection(state, delivery) ?? checkCommit(state, delivery);
}

export function checkProtection(
  { options }: TaskFlowState,
  { files, base }: Delivery,
): Objection | undefined {
  const paths = files.map(({ path }) => path);
  const touched = protectedAmong(paths, options.protect);
  if (touched.length === 0) return undefined;

  const details = `Put each back exactly as it is in commit ${base}, and delete those that are new.`;
  return { reason: describeProtectedChanges(touched), details, subject: "Restore the protected files" };
}

function checkCommit(state: TaskFlowState, delivery: Delivery): Objection | undefined {
  const { commit, base } = delivery;
  const { runs, evidence } = examineCommit(state.script, delivery, state.checkSetting);
  const { site } = state.script.run;
  const preparation = site && state.commands && preparationOf({ ...site, setup: state.commands.setup });
  state.script.record({ ...checkedChange(runs, commit, preparation), evidence });
  state.evidence = evidence;

  const red = runs.find(isRed);
  if (!red) return checkEvidence(state, delivery, evidence);
  if (!cannotRun(red.result)) state.lastRed = redOn(delivery, red.command);

  const objection = redCheck(red, short(commit));
  const { problem, output } = red.result;
  // The base proves nothing here, since its packages may all be in a cache.
  if (state.script.since(2) && problem === "setup" && lostNetwork(output)) {
    const instructions = state.halt(
      "paused",
      `The setup could not reach a server.\n${lastLines(output, 5)}`,
      `Once it can: ${state.resumeCommand}\nor hand it to the driver: ${state.resumeCommand} retry "<instructions>"`,
    );
    return instructions ? withInstructions(objection, instructions) : checkCommit(state, delivery);
  }

  const onBase = triedAt(state, base) ?? runCheck(state, base, runs.length - 1, "check base").result;
  if (onBase.exit_status === 0) return objection;

  const notice = `The base ${short(base)} is red too: there it ${describeExit(onBase)}.`;
  if (!cannotRun(red.result) || !cannotRun(onBase)) return { ...objection, notice };

  // No change to the code is likely to mend this, so no round is spent on it unless a person says so.
  const cause = red.result.exit_status === NOT_FOUND ? " A program that it needs was not found." : "";
  const reason = `${objection.reason}${cause} ${notice}\n${lastLines(red.result.output, 5)}`.trimEnd();
  const other = otherCommandsHint(state.script.run, "--check, --setup or --timeout");
  const instructions = state.halt(
    "failed",
    reason,
    `Make the check runnable, then: ${state.resumeCommand}\n${other}`,
  );
  return instructions
    ? withInstructions({ ...objection, notice }, instructions)
    : checkCommit(state, delivery);
}

function withInstructions(objection: Objection, instructions: string): Objection {
  return { ...objection, details: `${objection.details}\n\n${personSection(instructions)}` };
}

function triedAt({ baseVerdict, commands, script }: TaskFlowState, base: string): CommandExit | undefined {
  const counts = baseVerdict?.commit === base && baseVerdict.epoch === script.epoch && !commands;
  return counts ? { exit_status: baseVerdict.exit_status } : undefined;
}

export function runChecks(state: TaskFlowState, commit: string, name = "check"): DoneJob<"check">[] {
  return untilRed(state.checks, (_, index) => runCheck(state, commit, index, name));
}

function runCheck(state: TaskFlowState, commit: string, index: number, name: string): DoneJob<"check"> {
  const { script, checkSetting } = state;
  return (
    earlierPass(checkSetting, index, commit) ??
    script.job({ ...checkJob(script, checkSetting, index, commit), name })
  );
}

/** Edits that may hide a failure go back once, if a round is left. After that the gate leaves them to a person. */
function checkEvidence(
  state: TaskFlowState,
  { check_changes }: Delivery,
  evidence: Evidence | undefined,
): Objection | undefined {
  const mayGoBack = state.hasDriver && state.roundsLeft > 0 && !state.toldOfOldTests && !state.options.accept;
  if (evidence?.verdict !== "person" || !mayGoBack) return undefined;
  // A check that the task had to write or mend has no old tests to go back to.
  if (evidence.base_red && check_changes.length > 0) return undefined;

  state.toldOfOldTests = true;
  const { failures, output } = evidence;
  const details = [
    "The checks are green with your tests. Deskmoot also tried the tests and their harness as they were before your change.",
    failures.length > 0 && `These failed:\n\n${quoted(failures.join("\n"))}`,
    output && `The end of the output:\n\n${quoted(output)}`,
    "Put them back, and make the code meet them. If the task really calls for these edits, change nothing and say why: a person will decide.",
  ];
  return {
    reason: describeDoubt(evidence),
    details: details.filter(Boolean).join("\n\n"),
    subject: "Make the old tests pass",
  };
}

export function redCheck({ command, result }: DoneJob<"check">, subject: string): Objection {
  return {
    reason: `\`${command}\` ${describeExit(result)} on ${subject}.`,
    details: `It ran in a clean checkout, with only committed files. The end of its output:\n\n${quoted(result.output)}`,
    subject: `Make ${command} pass`,
  };
}

function cannotRun({ problem, withheld, exit_status }: CommandExit): boolean {
  return (problem ?? withheld) !== undefined || exit_status === NOT_FOUND || exit_status === NOT_EXECUTABLE;
}

/** A secret goes back to the driver once. If the driver keeps it, only a person can say who is right. */
function checkSecrets(state: TaskFlowState, { secrets = [] }: Delivery): Objection | undefined {
  const told = state.toldSecrets;
  state.toldSecrets = secrets.map(identityOf);
  if (secrets.length === 0 || state.options.accept) return undefined;

  const advice =
    "Take each value out, and use a placeholder or read it from the environment. Do not repeat it in your answer. Deskmoot then rewrites the earlier commits and their messages, so leave the history alone. If it is no secret, change nothing and say why: a person will decide.";
  const objection = {
    reason: describeLeaks(secrets),
    details: `${quoted(secrets.map(placeOfLeak).join("\n"))}\n\n${advice}`,
    subject: "Take the secret out",
    secrets: true,
  };
  if (!state.toldSecrets.every((each) => told.includes(each))) return objection;

  const { summary, answer = "" } = state.writing.at(-1)?.result ?? {};
  const words = cut((summary ?? answer).trim(), QUOTED_LENGTH);
  const accept = acceptCommand({ project: state.project, id: state.task });
  const instructions = state.halt(
    "paused",
    `${objection.reason} ${state.driver ?? "The driver"} was told, and stands by it${words ? `: ${words}` : "."}`,
    `If it is a false alarm: ${accept}\nor else: ${state.resumeCommand} retry "<instructions>"`,
  );
  // This turn is the person's wish, and is not counted.
  state.roundsLeft++;
  return instructions ? withInstructions(objection, instructions) : objection;
}

/** Lines move as a file is edited. */
function identityOf({ path, name }: Leak): string {
  return JSON.stringify([path, name]);
}
