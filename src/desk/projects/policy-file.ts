import { existsSync } from "node:fs";
import { join } from "node:path";
import { short } from "../../base/wording.ts";
import { commandFor } from "../../ecosystems/shell-text.ts";
import { changedFiles } from "../../git/changes.ts";
import { askOfCommits, git, listOfCommits } from "../../git/git.ts";
import { branchTip, filesAtTop } from "../../git/repository.ts";
import { BrokenRecord } from "../../store/read.ts";
import { type Project, trunkOf } from "./project.ts";
import {
  POLICY_FILE,
  POLICY_LIMIT_BYTES,
  parseSharedPolicy,
  type SharedPolicy,
  tooLarge,
} from "./shared-policy.ts";

const POLICY_NAME = /^\.?deskmoot\.ya?ml(\.txt)?$/i;
const LINK_MODE = "120000";
const MOST_LINKS = 8;
const LONGEST_LINK_BYTES = 4096;

/** A file that cannot be used has a `fault`, and says nothing. */
interface PolicyReading {
  shared: SharedPolicy;
  fault?: BrokenRecord;
}

/** The repository's policy as `commit` has it. No working tree has a say. */
export async function readPolicyAt(repository: string, commit: string): Promise<PolicyReading> {
  const names = await filesAtTop(repository, commit);
  const path = join(repository, POLICY_FILE);
  try {
    requireNoLookAlike(repository, names);
    if (!names.includes(POLICY_FILE)) return { shared: {} };

    const { trail, blob } = await followLinks(repository, commit);
    if (blob === undefined) {
      throw new BrokenRecord(path, "This is neither a file nor a link to a file of the repository.", {
        hint: "Put the file itself there.",
      });
    }
    const file = join(repository, trail.at(-1) ?? POLICY_FILE);
    const text = await readBlob(repository, blob, POLICY_LIMIT_BYTES);
    if (text === undefined) throw tooLarge(file);
    return { shared: parseSharedPolicy(file, text) };
  } catch (fault) {
    if (fault instanceof BrokenRecord) return { shared: {}, fault };
    throw fault;
  }
}

/** Settings under a name that is nearly right would silently not hold. */
export function requireNoLookAlike(folder: string, names: string[]): void {
  const other = names.find((name) => name !== POLICY_FILE && POLICY_NAME.test(name));
  if (other === undefined) return;
  throw new BrokenRecord(join(folder, other), `Deskmoot reads only ${POLICY_FILE}, spelled exactly so.`, {
    hint: names.includes(POLICY_FILE) ? "Move its settings there, and delete it." : "Rename it with git mv.",
  });
}

/** The refusal for work that a broken file on its target holds up. */
export function withWayToRepair(fault: BrokenRecord, commit: string): BrokenRecord {
  const hint = [
    `${fault.hint} Then commit it: Deskmoot reads the target branch, here at ${short(commit)}.`,
    `or have it repaired: deskmoot run "Repair ${POLICY_FILE}" --check "<command>"`,
  ];
  return new BrokenRecord(fault.path, fault.reason, { line: fault.line, hint: hint.join("\n") });
}

/** The paths through which `head` changes the policy of `base`. */
export async function policyChanges(repository: string, base: string, head: string): Promise<string[]> {
  const [files, names] = await Promise.all([
    changedFiles(repository, base, head),
    filesAtTop(repository, base),
  ]);
  const trail = names.includes(POLICY_FILE) ? (await followLinks(repository, base)).trail : [];
  const isPolicy = (path: string): boolean =>
    POLICY_NAME.test(path.split("/")[0] ?? "") || trail.some((step) => `${path}/`.startsWith(`${step}/`));
  return files.map(({ path }) => path).filter(isPolicy);
}

export function describePolicyChange(path: string): string {
  return `${path}, which sets the repository's policy`;
}

/** `trail` has each link on the way to the file, then the place where the way ends. */
async function followLinks(repository: string, commit: string): Promise<{ trail: string[]; blob?: string }> {
  const trail: string[] = [];
  const folder: string[] = [];
  const ahead = [POLICY_FILE];

  for (let name = ahead.shift(); name !== undefined && trail.length < MOST_LINKS; name = ahead.shift()) {
    if (name === ".." && folder.pop() === undefined) break;
    if (name === ".." || name === "." || name === "") continue;

    const path = [...folder, name].join("/");
    const args = ["ls-tree", "--full-tree", "-z", "--end-of-options", commit, `:(literal)${path}`];
    const [entry = ""] = await listOfCommits(repository, args, [commit]);
    const [mode, kind, id = ""] = entry.split(/[ \t]/);
    if (kind === "tree") {
      folder.push(name);
      continue;
    }

    trail.push(path);
    if (mode !== LINK_MODE) return { trail, blob: kind === "blob" && ahead.length === 0 ? id : undefined };
    const target = await readBlob(repository, id, LONGEST_LINK_BYTES);
    if (target === undefined || /^\/|\0/.test(target)) break;
    ahead.unshift(...target.split("/"));
  }
  return { trail };
}

/** Undefined, and unread, if it is larger than `mostBytes`. */
async function readBlob(repository: string, id: string, mostBytes: number): Promise<string | undefined> {
  const size = Number(await askOfCommits(git, repository, ["cat-file", "-s", id], [id]));
  return size > mostBytes ? undefined : askOfCommits(git, repository, ["cat-file", "blob", id], [id]);
}

/**
 * The project, with what its repository adds for work outside a run. That is read at `commit`, or else from the
 * trunk. With `warn`, a broken file is told of and passed over.
 */
export async function withSharedPolicy<Known extends Project>(
  project: Known,
  { commit, warn }: { commit?: string; warn?: (text: string) => void } = {},
): Promise<Known> {
  const { repository, folder = "" } = project;
  if (repository === undefined || !existsSync(join(repository, ".git"))) return project;
  const tip = commit ?? (await branchTip(repository, trunkOf(project)));
  if (tip === undefined) return project;

  const { shared, fault } = await readPolicyAt(repository, tip);
  if (fault && !warn) throw withWayToRepair(fault, tip);
  if (fault) warn?.(`${fault.message} So its settings are passed over.`);
  return {
    ...project,
    branch_prefix: project.branch_prefix ?? shared.branch_prefix,
    rounds: project.rounds ?? shared.rounds,
    teardown: project.teardown ?? shared.teardown?.map((command) => commandFor("", folder, command)),
  };
}
