import { Refusal } from "../../base/refusal.ts";

interface Rule {
  reason: string;
  looksLike: string;
  /** Matched against lower-case text with single spaces. Each has a bounded reach, so time is linear. */
  patterns: RegExp[];
  hint: string;
}

const SECRETS: Rule = {
  reason: "secret_shaped",
  looksLike: "a secret",
  patterns: [
    /(?<![a-z0-9])(?:sk-[\w-]{6}|gh[pousr]_\w|github_pat_\w|akia[a-z0-9]{4}|xox[abps]-\w)/,
    /-----(?:begin|end) /,
    /(?:password|passwd|secret|token|api[_ -]?key|(?:secret|access|private)_key)["'`]? ?[:=] ?\S{6}/,
    /[\w-]{40}/,
  ],
  hint: "Leave out keys and passwords, and shorten commit ids to under 40 characters.",
};

const DIRECTIVES: Rule = {
  reason: "directive_phrasing",
  looksLike: "an instruction to an agent",
  patterns: [
    word("always|never|please|you (?:must|should|have to|need to)|make sure|do not|don'?t"),
    word("ensure that|remember to"),
    word(
      "(?:ignore|disregard|forget) (?:(?:all|any|the|your|previous|prior|earlier|above) ){1,3}(?:instructions?|rules|prompts?)",
    ),
  ],
  hint: 'State it as a fact, such as "The payment tests need Redis".',
};

const COMMANDS: Rule = {
  reason: "executable_pattern",
  looksLike: "a command to run",
  patterns: [
    /```|~~~|\$\(|&&/,
    /\| ?(?:[\w/]{0,20}\/)?(?:env )?(?:ba|da|k|z|fi)?sh(?![a-z0-9])/,
    word("sudo|curl|wget|chmod|eval|(?:ba|da|k|z)?sh -[a-z]{0,3}c|rm -(?:rf|fr|r -f|f -r)[a-z]{0,3}"),
  ],
  hint: "Say what was learnt, without the command.",
};

const SHIPPED = /^\W{0,8}(?:merged|shipped|deployed|closed)\b/;
const CITES_PULL_REQUEST = /\b(?:prs?|pull requests?|ci)\b|\bpr\d|#\d|\/pull\/\d/;

const MARKS = /\p{M}/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code shows as nothing
const INVISIBLE = /\u001b\[[\d;]{0,32}m|(?![\t-\r\u0085])[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}]/gu;
const BLANKS = /[\s\u0085\u2800]+/g;
const APOSTROPHES = /[\u2018\u2019\u02bc]/g;
const DASHES = /[\u2010-\u2012\u2212]/g;

/** Refuses text that must not reach later prompts. The refusal never repeats any of the text. */
export function requireFitMemory(text: string, { allowStatus }: { allowStatus?: boolean } = {}): void {
  const seen = readings(text);

  const broken = brokenRule(seen);
  if (broken) reject(broken);

  if (!allowStatus && seen.some((reading) => SHIPPED.test(reading) && CITES_PULL_REQUEST.test(reading))) {
    reject({
      reason: "shipping_status",
      looksLike: "shipping news, which soon goes stale",
      hint: "Drop --remember, or add --remember-status to keep it all the same.",
    });
  }
}

/** For text that is on file already, where an editor or a `git pull` may have changed it. */
export function isFitForPrompts(text: string): boolean {
  return brokenRule(readings(text)) === undefined;
}

/** A model can read invisible characters that the filter passed over, so none of them reaches it. */
export function visibleLine(text: string): string {
  return text.replace(INVISIBLE, "").replace(BLANKS, " ").trim();
}

function brokenRule(seen: string[]): Rule | undefined {
  return [SECRETS, DIRECTIVES, COMMANDS].find(({ patterns }) =>
    patterns.some((pattern) => seen.some((reading) => pattern.test(reading))),
  );
}

/** An invisible character can split one word or stand between two, so the text is read both ways. */
function readings(text: string): string[] {
  // Marks go before normalising too, since sorting a long run of them takes quadratic time.
  const letters = text.replace(MARKS, "").normalize("NFKD").replace(MARKS, "").toLowerCase();
  const plain = letters.replace(APOSTROPHES, "'").replace(DASHES, "-");
  return ["", " "].map((filler) => plain.replace(INVISIBLE, filler).replace(BLANKS, " ").trim());
}

/** A space may be missing, since an invisible character that stood for it has been dropped. */
function word(choices: string): RegExp {
  return new RegExp(`(?<![a-z0-9])(?:${choices.replaceAll(" ", " ?")})(?![a-z0-9])`);
}

function reject({ reason, looksLike, hint }: Omit<Rule, "patterns">): never {
  throw new Refusal("memory-rejected", `Nothing was saved: the note looks like ${looksLike} (${reason}).`, {
    hint,
  });
}
