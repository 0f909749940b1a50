import { readProject } from "../../desk/projects/project.ts";
import { writeOut } from "../../engine/agent-jobs/prompt-parts.ts";
import { readOptions } from "../../engine/flow.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { incompleteRun, requireSite } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { OrchestraSchema } from "../../features/delegation/flow/options.ts";
import { openGitHub } from "./api/client.ts";

/** Posts the job's text on the pull request under review. A mark in it lets a repeat find it posted. */
export async function postVerdict(work: Work<Job<"comment">>): Promise<Outcome<"comment">> {
  const { desk, run, job, env, signal } = work;
  const { pull } = readOptions(run, OrchestraSchema);
  if (!pull || !run.project) throw incompleteRun(run, "pull request to review");

  const { remote, github: settings } = readProject(desk, run.project);
  const { repository } = requireSite(run);
  const note = (text: string): void => work.activity(text);
  const github = await openGitHub({ repository, remote, settings, env, signal, note });

  const mark = `<!-- deskmoot:${job.id} -->`;
  const text = [mark, ...(await writeOut(work, job.prompt))].join("\n\n");
  const earlier = (await github.comments(pull.number)).find(({ body }) => body.startsWith(mark));
  const { url } = earlier ?? (await github.postComment(pull.number, text));

  work.notice(`The verdict is posted at ${url}`);
  return { result: { summary: url } };
}
