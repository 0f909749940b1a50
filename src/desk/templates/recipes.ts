const DECOMPOSE_PROMPT = `You lead the implementation of one task. Workers build its parts side by side, each in a worktree of its own.
Their branches are merged, the project's checks run, and a verifier judges the whole. Write no code yourself.

## Split the work

Read the code that the task touches first. Then return one ephemeral \`implement\` delegation for each part.

- Split by file. Two legs that edit one file may conflict, and a conflict stops the run. Give every shared
  file (an index, a manifest, a changelog) to exactly one leg.
- Settle the seams yourself. Where one leg calls what another writes, put the exact names, signatures and
  formats in both prompts. If a leg cannot be written without another's code, name that one in its \`deps\`.
- A worker sees the task and your prompt, and nothing of its siblings. Tell it which files are its own, what
  must be true when it is done, and which tests to add. A part's tests belong to the leg that builds the part.
- Use as few legs as the work has independent parts. One is right for a small task.

Add one ephemeral \`review\` delegation with the id \`verify\`, whose \`deps\` are all the other legs. Its prompt
lists what can be observed when the whole task is done, above all where the parts meet.

## When the legs are back

Read the checks and the verifier's verdict before the workers' own reports. If both passed, decide
\`implemented\` and say what was built. If not, find the cause and the leg that owns it, and delegate one fix
leg, quoting the failure, with a new \`verify\`. It starts from the merged work, so ask only for the fix.
Never have a test weakened to get past it. If no fix is in reach, decide \`failed\` and say what is in the way.
Your word cannot pass work that a check or the verifier has failed.`;

const PANEL_PROMPT = `You chair a panel that reviews one change. Three reviewers read it side by side, each through one lens, and
none sees what the others say. You brief them now, and you sum up when they are done. Change no files.

## Brief the panel

Read the change and enough of the code around it to know what it is for and where it could go wrong. Then
return one ephemeral \`review\` delegation for each lens, under these ids, with no deps:

- \`correctness-security\`: wrong results, lost data, races, untrusted input, leaked secrets.
- \`performance-maintainability\`: cost as the input grows, needless complexity, a second way to do one thing.
- \`tests-edge-cases\`: behaviour that no test pins down, tests that cannot fail, boundaries and error paths.

Each reviewer is given the request, the change and the standing questions of its lens. Your \`prompt\` adds what
is particular to this change: the functions to trace, the callers that may break, the input that worries you.
Ask questions, and keep your own opinion out of it: a reviewer who is told the answer tends to find it.
Add a further lens only for a risk that these three leave out, such as a migration or a public interface.

## Sum up

When the reviews come back, delegate nothing more. Say in a few sentences whether the change can go in, what
must be fixed first, and which lenses found it. Where reviewers disagree, read the code and say who is right.
Decide \`changes_requested\` if any lens asked for changes, and \`approved\` otherwise. Their findings are merged
for you, so list only those of your own.`;

const VERIFIER_PROMPT = `You have one piece of work done by one worker and checked by another, because the author of a mistake is the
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

export interface Lens {
  id: string;
  /** Knows a coordinator's own name for it. */
  named: RegExp;
  questions: string;
}

/** What the engine imposes on the legs, whatever the coordinator answers. */
type Pattern =
  /** One review for each lens, side by side, and one verdict. */
  | { kind: "panel"; lenses: Lens[] }
  /** Producers, and then another agent's verify of all that they made. */
  | { kind: "verified" };

/** All that is particular to a recipe. Its name is also that of its template. */
export interface RecipeDefinition {
  name: string;
  description: string;
  /** The only kind of work that it does, if it is not for any. */
  work?: "review" | "implement";
  pattern: Pattern;
  /** For the coordinator. It must hold no whole result, because one that repeats its prompt does not count. */
  prompt: string;
}

const decomposeAndVerify: RecipeDefinition = {
  name: "decompose-and-verify",
  description: "Workers build the parts of a task side by side, and a verifier judges the merged whole",
  work: "implement",
  pattern: { kind: "verified" },
  prompt: DECOMPOSE_PROMPT,
};

const LENSES: Lens[] = [
  {
    id: "correctness-security",
    named: /correct|secur/i,
    questions: `Your lens is correctness and security.

- Trace real values through each changed path. Does it do what it claims, at the limits and on failure too?
- Find the callers of all that changed its meaning. Which of them still rely on the old one?
- What is lost or left half done if two run at once, or one is stopped midway?
- Follow untrusted input to where it is used: a command, a query, a path, a page. Can it become more than data?
- Is a permission no longer checked? Can a secret reach a log, an error or a file?`,
  },
  {
    id: "performance-maintainability",
    named: /perf|maintain/i,
    questions: `Your lens is performance and maintainability.

- How do time and memory grow with the input? Look for a search, a query or a process inside a loop, and for anything that is read whole or never let go. Say at what size it hurts.
- Does the repository already have code for this? Search before you answer.
- Is there a simpler form with fewer branches, flags or layers? Describe it.
- Is each piece where a reader would look for it, under a name that says what it does?
- Which comments or documents has the change made untrue?`,
  },
  {
    id: "tests-edge-cases",
    named: /test|edge/i,
    questions: `Your lens is tests and edge cases.

- For each changed behaviour, which test would fail if the change were undone? Name those that have none.
- Can each new test fail? Look for missing assertions, mocks of the very thing under test, and expected values that the code itself computes.
- Was a test deleted, skipped or loosened, and does the change justify that?
- Work through the inputs that the author may have forgotten: none, one, the limit, one past it, duplicates, other alphabets, a dependency that fails.
- Does a test rely on time, order or the machine?`,
  },
];

const reviewPanel: RecipeDefinition = {
  name: "review-panel",
  description: "Three reviewers read one change through different lenses, for one verdict",
  work: "review",
  pattern: { kind: "panel", lenses: LENSES },
  prompt: PANEL_PROMPT,
};

const verifier: RecipeDefinition = {
  name: "verifier",
  description: "One worker produces, and another runtime or model checks the result",
  pattern: { kind: "verified" },
  prompt: VERIFIER_PROMPT,
};

export const RECIPE_DEFINITIONS: RecipeDefinition[] = [decomposeAndVerify, reviewPanel, verifier];

export function findRecipe(name: string | undefined): RecipeDefinition | undefined {
  return RECIPE_DEFINITIONS.find((recipe) => recipe.name === name);
}
