/** What every review's result holds beside its decision. */
export const VERDICT_FIELDS = `- "summary": your reason, in a sentence or two.
- "findings": a list with one object for each fault, with "title", "severity" (high, medium or low), "file", "line" and "detail".`;

export const GIT_RULE =
  "Deskmoot commits for you when you finish. Do not switch branches, push or use git stash, whose stack all worktrees share.";

export function protectionRule(protect: string[] = []): string[] {
  return protect.length > 0 ? [`These paths must not change: ${protect.join(", ")}`] : [];
}
