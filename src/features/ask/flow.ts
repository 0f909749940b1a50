import * as v from "valibot";
import { quoted } from "../../engine/agent-jobs/wording.ts";
import { type Flow, readOptions, type Step } from "../../engine/flow.ts";
import type { Prompt } from "../../engine/records/agent-job.ts";
import { isOver, jobId } from "../../engine/records/job.ts";
import type { Job, JobSpec } from "../../engine/records/job-schema.ts";
import type { End, Run } from "../../engine/records/run.ts";

const text = v.optional(v.string());

const AskSchema = v.object({
  /** Asked in this order, each with the answer of the one before. A filter is a plain program. */
  agents: v.pipe(v.array(v.object({ name: v.string(), filter: v.boolean() })), v.minLength(1)),
  prompt: text,
  input: text,
  /** The commit that the agents read. Without one they get an empty folder. */
  commit: text,
  timeout: text,
});

export type AskOptions = v.InferOutput<typeof AskSchema>;
export type Asked = AskOptions["agents"][number];

const REQUEST = "## Request";

/** Asks each agent in turn. The first one that fails, or has nothing to pass on, stops the rest. */
export const ask: Flow = (run, jobs): Step[] => {
  const options = readOptions(run, AskSchema);
  let before: Job | undefined;

  for (const [index, asked] of options.agents.entries()) {
    const turn = `ask-${index + 1}`;
    // A job that is done never runs again, so resuming after an empty answer asks with a new one.
    const retries = (run.answers ?? []).filter(({ question }) => question === turn);
    const key = retries.length === 0 ? turn : `${turn}-again-${retries.length}`;

    const job = jobs.get(jobId(run.id, key));
    if (!job)
      return [{ add: { ...jobFor(key, asked, options, before, retries.at(-1)?.text), title: run.title } }];
    if (!isOver(job)) return [];
    if (job.state !== "done") return [{ end: failedAt(run, job) }];

    const isLast = index === options.agents.length - 1;
    if (!isLast && !job.result?.answer?.trim()) {
      const reason = `${job.agent} gave no answer to pass on.`;
      return [{ end: { outcome: "failed", reason, hint: resumption(run), question: turn } }];
    }
    before = job;
  }
  return [{ end: { outcome: "done" } }];
};

function jobFor(
  key: string,
  asked: Asked,
  options: AskOptions,
  before?: Job,
  advice?: string,
): JobSpec<"ask"> {
  const { commit, timeout } = options;
  const prompt = before ? laterPrompt(asked, options, before) : firstPrompt(asked, options);
  return {
    key,
    name: "ask",
    action: "ask",
    agent: asked.name,
    filter: asked.filter || undefined,
    needs: before ? [before.id] : [],
    place: commit === undefined ? undefined : { kind: "commit", commit },
    timeout,
    fail_on: ["blocked", "failed"],
    prompt: advice ? [...prompt, advice] : prompt,
  };
}

function failedAt(run: Run, { id, failure }: Job): End {
  const hint = [failure?.hint, resumption(run)].filter(Boolean).join("\n");
  return { outcome: "failed", reason: failure?.message ?? `Job ${id} was cancelled.`, hint };
}

function resumption({ id }: Run): string {
  return `deskmoot resume ${id}`;
}

export function firstPrompt(
  { filter }: Pick<Asked, "filter">,
  { prompt, input }: Pick<AskOptions, "prompt" | "input">,
): Prompt {
  if (filter) return [prompt, input?.replace(/\n$/, "")].filter((part) => part !== undefined);
  if (prompt === undefined || input === undefined) return [REQUEST, prompt ?? input ?? ""];
  return [REQUEST, prompt, "## Input", quoted(input)];
}

function laterPrompt({ filter }: Asked, { prompt }: AskOptions, before: Job): Prompt {
  const answer = { result: before.id };
  if (filter) return [answer];

  const request = prompt === undefined ? [] : [REQUEST, prompt];
  const turn = `## Answer from ${before.agent}\n\nThat agent had its turn before you. Go on from its answer, which follows, and reply with your own.`;
  return [...request, { guidance: turn }, answer];
}
