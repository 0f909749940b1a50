import { quoted } from "../../engine/agent-jobs/quoted.ts";
import type { Prompt } from "../../engine/records/agent-job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Asked, AskOptions } from "./options.ts";

const REQUEST = "## Request";

export function firstPrompt(
  { filter }: Pick<Asked, "filter">,
  { prompt, input }: Pick<AskOptions, "prompt" | "input">,
): Prompt {
  if (filter) return [prompt, input?.replace(/\n$/, "")].filter((part) => part !== undefined);
  if (prompt === undefined || input === undefined) return [REQUEST, prompt ?? input ?? ""];
  return [REQUEST, prompt, "## Input", quoted(input)];
}

export function laterPrompt({ filter }: Asked, { prompt }: AskOptions, before: Job): Prompt {
  const answer = { result: before.id };
  if (filter) return [answer];

  const request = prompt === undefined ? [] : [REQUEST, prompt];
  const turn = `## Answer from ${before.agent}\n\nThat agent had its turn before you. Go on from its answer, which follows, and reply with your own.`;
  return [...request, { guidance: turn }, answer];
}
