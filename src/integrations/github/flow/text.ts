import { cut } from "../../../base/wording.ts";
import type { ClosingNotes } from "../../../features/tasks/flow/closing-notes.ts";

const BEGIN = "<!-- deskmoot:begin -->";
const END = "<!-- deskmoot:end -->";
const LONGEST_TITLE = 200;
const LONGEST_QUOTE = 6000;
const LONGEST_PROOF = 50_000;

const CLOSING =
  /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:]*(?:#\d|GH-\d|[\w.-]+\/[\w.-]+#\d|https?:))/gi;
const PERSONAL_FOLDER =
  /(?<![\w.~-])\/(?:(?:home|Users)\/[^/\s]+|root|(?:private\/)?(?:tmp|var\/folders))(?![\w.-])/g;

export interface Proof extends ClosingNotes {
  task: string;
  commit: string;
  goal: string | undefined;
  criteria: string[];
  checks: { command: string; exit_status: number }[];
  reviews: { reviewer: string; decision: string; rationale: string }[];
  accepted: { by: string; reason: string } | undefined;
  check_changes: string[];
  /** What the experiments showed, in sentences. */
  evidence?: string[] | undefined;
}

/** GitHub closes an issue whose reference directly follows one of these words. */
export function withoutClosingKeywords(text: string): string {
  return text.replace(CLOSING, "$1 issue");
}

/** `folders` are this machine's. A word joiner keeps `@name` readable, and no mention. */
export function inert(text: string, folders: string[]): string {
  let plain = text.replace(/(?![\n\t])\p{Cc}|\p{Bidi_Control}/gu, "");
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
    // A folder right under the run, such as /app, is as likely a word of the project.
    if (folder.lastIndexOf("/") > 0) plain = plain.replaceAll(folder, "…");
  }
  return withoutClosingKeywords(plain.replace(PERSONAL_FOLDER, "…"))
    .replace(/(?<!\w)@(?=\w)/g, "@\u2060")
    .replaceAll("<!--", "<!\u2060--");
}

export function pullTitle(title: string, folders: string[]): string {
  return cut(inert(title.replace(/\s+/g, " ").trim(), folders), LONGEST_TITLE);
}

/** Only our own words are Markdown. All that people or agents wrote stands in fences. */
export function describeProof(proof: Proof, folders: string[]): string {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [`### ${heading}\n\n${fenced(inert(lines.join("\n"), folders))}`];
  const { accepted, checks, reviews } = proof;

  const sections = [
    ...section("Task", [proof.task, ...(proof.goal ? ["", proof.goal] : [])]),
    ...section("Criteria", proof.criteria),
    ...section(
      `Checks that Deskmoot ran on ${proof.commit}`,
      checks.map(({ command, exit_status }) => `${command} exited ${exit_status}`),
    ),
    ...section("Evidence", proof.evidence ?? []),
    ...section("This changes the checks themselves", proof.check_changes),
    ...section("The author's closing words", proof.notes ? [proof.notes] : []),
    ...section("Tools that the author was refused", proof.denials ?? []),
    ...section(
      "Written, but left out because Git ignores them",
      proof.left_out?.flatMap(({ paths }) => paths) ?? [],
    ),
    ...section("Accepted by a person", accepted ? [`${accepted.by}: ${accepted.reason}`] : []),
    ...(reviews.length === 0 && !accepted ? ["No model has reviewed this commit."] : []),
    ...reviews.flatMap(({ reviewer, decision, rationale }) =>
      section("Verdict of a model", [`${decision} by ${reviewer}`, "", rationale]),
    ),
  ];
  // Whole sections are dropped, since a cut could leave a fence open.
  while (sections.join("\n\n").length > LONGEST_PROOF) sections.pop();
  return [BEGIN, ...sections, END].join("\n\n");
}

/** What people wrote around our part stays. */
export function withProof(body: string, proof: string): string {
  const [from, to] = [body.indexOf(BEGIN), body.lastIndexOf(END)];
  if (from >= 0 && to > from) return body.slice(0, from) + proof + body.slice(to + END.length);
  return body.trim() === "" ? proof : `${body}\n\n${proof}`;
}

/** No text can close the fence, as none keeps three backticks in a row. */
function fenced(text: string): string {
  const quote = cut(text, LONGEST_QUOTE).replace(/`(?=``)/g, "`\u2060");
  return ["```text", quote, "```"].join("\n");
}
