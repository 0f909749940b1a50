import type { Lens, RecipeDefinition } from "./definition.ts";

const PROMPT = `You chair a panel that reviews one change. Three reviewers read it side by side, each through one lens, and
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

export const reviewPanel: RecipeDefinition = {
  name: "review-panel",
  description: "Three reviewers read one change through different lenses, for one verdict",
  work: "review",
  pattern: { kind: "panel", lenses: LENSES },
  prompt: PROMPT,
};
