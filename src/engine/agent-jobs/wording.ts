/** What every review's result holds beside its decision. */
export const VERDICT_FIELDS = `- "summary": your reason, in a sentence or two.
- "findings": a list with one object for each fault, with "title", "severity" (high, medium or low), "file", "line" and "detail".`;

export const GIT_RULE =
  "Deskmoot commits for you when you finish, and keeps any commits of your own. Do not switch branches or push. Outside a sandbox, do not use git stash either, since all worktrees share its stack.";

export const OPTIONAL_WRITING =
  "Change files only if the work calls for it. What you leave in your folder is committed and passed on, so leave no notes or scratch files there.";

export function folderRule(folder: string | undefined): string[] {
  return folder ? [`The project lies in ${folder} of this repository. Its setup and checks run there.`] : [];
}

export function protectionRule(protect: string[] = []): string[] {
  return protect.length > 0 ? [`These paths must not change: ${protect.join(", ")}`] : [];
}

/** A Markdown code block that nothing inside it can close. */
export function quoted(text: string, language = ""): string {
  let longestRun = 2;
  for (const [run] of text.matchAll(/`{3,}/g)) longestRun = Math.max(longestRun, run.length);

  const fence = "`".repeat(longestRun + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}
