import { readProject } from "../../desk/projects/project.ts";
import { readOptions } from "../../flows/options.ts";
import { OrchestraSchema } from "../../flows/orchestra/run-options.ts";
import { writeOut } from "../../jobs/agent/prompt-parts.ts";
import type { Outcome, Work } from "../../jobs/engine/work.ts";
import { incompleteRoot, requireSite } from "../../jobs/records/root.ts";
import { openGitHub } from "../../services/github/client.ts";

/** Posts the job's text on the pull request under review. A mark in it lets a repeat find it posted. */
export async function postVerdict(work: Work): Promise<Outcome> {
  const { desk, root, job, env, signal } = work;
  const { pull } = readOptions(root, OrchestraSchema);
  if (!pull || !root.project) throw incompleteRoot(root, "pull request to review");

  const { remote, github: settings } = readProject(desk, root.project);
  const { repository } = requireSite(root);
  const note = (text: string): void => work.activity(text);
  const github = await openGitHub({ repository, remote, settings, env, signal, note });

  const mark = `<!-- deskmoot:${job.id} -->`;
  const text = [mark, ...(await writeOut(work, job.prompt ?? []))].join("\n\n");
  const earlier = (await github.comments(pull.number)).find(({ body }) => body.startsWith(mark));
  const { url } = earlier ?? (await github.postComment(pull.number, text));

  work.notice(`The verdict is posted at ${url}`);
  return { result: { summary: url } };
}
