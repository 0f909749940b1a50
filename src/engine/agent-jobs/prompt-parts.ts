import { diffText } from "../../git/changes.ts";
import type { Prompt } from "../records/agent-job.ts";
import { requirePassable, wholeAnswer } from "../records/answers.ts";
import { readJob } from "../records/job.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";
import { quoted } from "./wording.ts";

const DIFF_BYTES = 300_000;
const LISTED_OMISSIONS = 200;

/** The text of each part of a prompt, as it is at this moment. */
export async function writeOut(work: Work, prompt: Prompt): Promise<string[]> {
  const texts: string[] = [];
  let bytes = 0;

  for (const part of prompt) {
    const text = await textOf(work, part);
    bytes += Buffer.byteLength(text);
    requirePassable(`The inputs of ${work.job.name} come to at least`, bytes);
    texts.push(text);
  }
  return texts;
}

function textOf(work: Work, part: Prompt[number]): string | Promise<string> {
  if (typeof part === "string") return part;
  if ("guidance" in part) return part.guidance;
  return "diff" in part
    ? shownDiff(work, part.diff)
    : wholeAnswer(work.desk, readJob(work.desk, part.result));
}

async function shownDiff(work: Work, { base, head }: { base: string; head: string }): Promise<string> {
  const { text, omitted } = await diffText(requireSite(work.run).repository, base, head, DIFF_BYTES);
  if (omitted.length === 0) return quoted(text, "diff");

  const listed = quoted(omitted.slice(0, LISTED_OMISSIONS).join("\n"));
  const heading = `${omitted.length} more changed files did not fit here. Read them in your folder. Among them:`;
  return `${quoted(text, "diff")}\n\n${heading}\n\n${listed}`;
}
