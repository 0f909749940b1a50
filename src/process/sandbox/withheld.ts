import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { wasKilled } from "../../git/process.ts";
import { readIfThere } from "../../store/files.ts";
import { outputTail, recordedEnding } from "../state.ts";
import type { PathRule } from "./rules.ts";
import { isCover, ruleAt } from "./rules.ts";

/** What a program was kept from. It is noted in its folder, so that any later runner can explain a failure. */
interface Withheld {
  variables: string[];
  rules: PathRule[];
  closed: string[];
  network: boolean;
  /** Those of the variables that its command names. */
  named: string[];
}

const NOTE = "sandbox.json";
const READ_BYTES = 64_000;
const MOST_NAMED = 3;
const NO_FOLDER = 126;

const WRITE_FAULT = /EROFS|read-only file ?system|EPERM|not permitted/i;
const READ_FAULT =
  /ENOENT|EACCES|no such file|denied|not found|not exist|nonexistent|(cannot|can't|could ?not|unable to|failed to) /i;
const NETWORK_FAULT =
  /EAI_AGAIN|ENETUNREACH|ENOTFOUND|name resolution|could not resolve|network is unreachable|dns error|UnknownHost/i;
const VARIABLE_FAULT =
  /unset|not (set|defined|found|present|provided)|missing|required|undefined|unbound|empty|KeyError|\b(set|no|needs?|must)\b/i;
const PATH = /(?<=['"‘`])\/[^'"’`]+(?=['"’`])|(?<=^|[\s(=]|unix:\/\/)\/[^\s'"’`:,;)]*[^\s'"’`:,;).]/g;

export function noteWithheld(folder: string, argv: string[], withheld: Omit<Withheld, "named">): void {
  const named = mentioned(withheld.variables, argv.join(" "));
  writeFileSync(join(folder, NOTE), JSON.stringify({ ...withheld, named }));
}

function mentioned(names: string[], text: string): string[] {
  const words = new Set(text.match(/\w+/g));
  return names.filter((name) => words.has(name));
}

/**
 * What the failed program seems to have missed, with the setting that grants it. It has no full stop.
 * With `complained`, a variable counts only if the program said that it lacks it, or failed without a word.
 */
export function explainWithheld(folder: string, { complained = false } = {}): string | undefined {
  const note = readIfThere(join(folder, NOTE));
  if (!note) return undefined;

  const withheld = JSON.parse(note) as Withheld;
  const output = `${outputTail(folder, "stdout", READ_BYTES)}\n${outputTail(folder, "stderr", READ_BYTES)}`;
  const complaints = output.split("\n").filter((line) => VARIABLE_FAULT.test(line));
  const named = complained && output.trim() !== "" ? [] : withheld.named;
  const said = mentioned(withheld.variables, complained ? complaints.join("\n") : output);
  const variables = [...new Set([...named, ...said])].join(", ");
  const causes = [
    variables && `withholds ${variables}, ${grantedBy(`env: [${variables}]`)}`,
    ...output.split("\n").flatMap((line) => pathsMissed(withheld, line)),
    !withheld.network &&
      NETWORK_FAULT.test(output) &&
      "gives checks no network, as `sandbox.network` is false",
  ].filter(Boolean);

  const distinct = [...new Set(causes)].slice(0, MOST_NAMED);
  return distinct.length > 0 ? `the sandbox ${distinct.join("; it ")}` : undefined;
}

function grantedBy(setting: string): string {
  return `which \`sandbox: { ${setting} }\` in desk.yaml or project.yaml grants`;
}

function pathsMissed({ rules, closed }: Withheld, line: string): string[] {
  const writes = WRITE_FAULT.test(line);
  if (!writes && !READ_FAULT.test(line)) return [];

  // A line may begin with the program or the script that complains.
  const complaint = line.replace(/^\/[^\s:]*: (?=.*\/)/, "");
  return (complaint.match(PATH) ?? []).flatMap((path) => {
    const real = realPath(resolve(path));
    const rule = ruleAt(rules, real);
    const isHidden = isCover(rule) && existsSync(real) && !(rule?.access === "private" && rule.path === real);
    const isReadOnly = writes && rule?.access !== "write" && rule?.access !== "private";
    if (!isHidden && !isReadOnly) return [];

    if (closed.some((folder) => isWithin(folder, real))) {
      return `keeps jobs from ${path}, which no setting opens, though \`copy\` brings a file of your checkout`;
    }
    if (!isReadOnly) return `hides ${path}, ${grantedBy(`read: [${path}]`)}`;
    // A granted path that is missing is made as a folder.
    const place = existsSync(real) || /mkdir|directory '/.test(line) ? path : dirname(path);
    return `forbids writing ${path}, ${grantedBy(`write: [${place}]`)}`;
  });
}

/** The file that a confined program's first act fills. */
export function startedFile(folder: string): string {
  return join(folder, "sandbox-started");
}

/** Present if the sandbox ended before its program began, which says nothing about the program. */
export function failureToConfine(folder: string): Refusal | undefined {
  const ending = recordedEnding(folder);
  if (ending?.how !== "exited" || readIfThere(startedFile(folder)) !== "") return undefined;
  if ([0, NO_FOLDER].includes(ending.status) || wasKilled(ending.status)) return undefined;

  const said = `${outputTail(folder, "stdout", 1000)}${outputTail(folder, "stderr", 1000)}`.trim();
  // As a death it is tried again, for a folder may have gone just as it was to be mounted.
  return new Refusal("died", `The sandbox did not start: ${said}`, {
    hint: "deskmoot doctor says what this machine lacks.",
  });
}
