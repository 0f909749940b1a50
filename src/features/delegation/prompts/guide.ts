import type { RosterEntry } from "../../../engine/agent-jobs/roster.ts";
import type { TreeOptions } from "../options.ts";

// The format is told in words. An example would be a valid result, which an agent could echo.
const FORMAT = `## Delegating

Unless you were told above to delegate, answer by yourself if you can. If the work splits into parts, or needs a second opinion, hand it out: end your answer with one JSON object that has "decision" ("approved"), "summary" and a list "delegations". Deskmoot runs them side by side and then calls you once more with all their results. When nothing is left to hand out, give your final answer with no delegations.

Each delegation is an object with:
- "id": a short name, unique in the list.
- "action": "ask" to answer, "review" to give a verdict, or "implement" to change code on a branch of its own.
- "prompt": all that the worker needs to know. It sees the overall goal, but nothing of your reasoning.
- Either "agent", a name from the list below, or "ephemeral", an object with a "runtime" from that list and optionally "model", "effort" and "role". An ephemeral worker runs once and cannot delegate. To implement, it needs "autonomy_policy": "workspace-write".

And only where you need them:
- "deps": ids in the same list. It starts once they have succeeded, with their answers and their merged code.
- "failure_policy": "block_parent" (the default: a failure ends the work), "continue" (the others go on), "escalate" (you are called at once) or "escalate_human" (a person decides).
- "synthesis_rule": "vote" (all must approve), "quorum" (as many as "quorum" says must) or "verify" (this one judges its deps, and you plan again if it objects).
- "timeout" such as "10m", "retry" (further attempts), "model", and "fingerprint" (those that share one run once).
- "worktree": any name. Those that share one take turns, each on the code of the writers before it.
- "artifacts": any names. It is then given the text that you put in "artifact_body", beside "delegations".

If only a person can settle something, give "human_questions" in place of delegations: a list of objects with "id", "prompt" and optionally "choices".`;

/** Teaches a coordinator the format, whom it can call on, and how far it may go. */
export function delegationGuide({ roster, project, bounds, code, autonomy }: TreeOptions): string {
  const available = roster.filter(
    ({ repositories }) => !repositories || repositories.includes(project ?? ""),
  );
  const rules = [
    `At most ${bounds.width} delegations at once, ${bounds.jobs} jobs in all, ${bounds.depth} rounds or levels, and ${bounds.time} of work. Repeating a list ends the run.`,
    code && autonomy !== "read"
      ? "Keep those that implement to different files, unless one has the other in its deps. Deskmoot merges their code and runs the project's checks on it."
      : "Nothing may be implemented in this run.",
  ];
  return [FORMAT, "### Who is there", available.map(describeAgent).join("\n"), "### Limits", ...rules].join(
    "\n\n",
  );
}

function describeAgent({ name, registered, runtime, model, role, capabilities }: RosterEntry): string {
  const facts = [runtime, model, role].filter(Boolean).join(", ");
  const use = registered ? '"agent"' : '"agent" or "runtime"';
  return `- ${name} (${facts}), as ${use}: can ${capabilities.join(", ")}`;
}
