import type { RecipeDefinition } from "./definition.ts";

const PROMPT = `You have one piece of work done by one worker and checked by another, because the author of a mistake is the
least likely to see it. Do neither job yourself.

## Delegate

Read enough of the repository to say what "done" means. Then return two ephemeral delegations:

- \`produce\`: an \`implement\` leg, or an \`ask\` leg if the goal wants an answer and no change to any file. Its
  prompt says what to make, where, within which limits, and which tests to add.
- \`verify\`: a \`review\` leg with \`produce\` in its \`deps\`, on another runtime or model. Its prompt lists claims
  that can be proved false: this command prints that, this input is refused, this behaviour is as before.
  Draw them from the goal, and not from the way you expect it to be built. Include the awkward cases.

Set the verify leg's \`failure_policy\` to \`escalate_human\` if a person should decide what follows a failure.

## When the verdict is back

If the verifier and the project's checks passed, decide \`implemented\`, or \`approved\` where no code was
written, and report the result with the evidence for it. If either failed, delegate a new producer and a new
\`verify\`. The producer starts from the work so far: quote what failed and how to see it, and ask for the cause
to be fixed. Do not lower the bar for the second verifier. If the same failure comes back, change the approach
or decide \`failed\` and say why. Your word cannot pass work that a check or the verifier has failed.`;

export const verifier: RecipeDefinition = {
  name: "verifier",
  description: "One worker produces, and another runtime or model checks the result",
  pattern: { kind: "verified" },
  prompt: PROMPT,
};
