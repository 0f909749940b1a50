import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { cargo } from "./cargo.ts";
import type {
  CacheFolders,
  CachePlan,
  Ecosystem,
  Lack,
  Prebuild,
  ProjectCommands,
  ProjectFiles,
} from "./ecosystem.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { jvm } from "./jvm.ts";
import { make } from "./make.ts";
import { mix } from "./mix.ts";
import { php } from "./php.ts";
import { filesIn, foldersAbove, foldersWith } from "./project-files.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { commandFor } from "./shell-text.ts";
import { swift } from "./swift.ts";
import { uvMemberChecks } from "./toml-workspaces.ts";

export type Evident = ProjectCommands & { flaw?: string };

const PYTHON_MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt"];

const ECOSYSTEMS: Ecosystem[] = [
  javascript,
  withoutInnerProjects({ manifests: PYTHON_MANIFESTS, memberChecks: uvMemberChecks, ...python }),
  ruby,
  php,
  cargo,
  go,
  mix,
  swift,
  jvm,
  make,
];

export const MANIFESTS: string[] = ECOSYSTEMS.flatMap(({ manifests = [] }) => manifests);

/** For an ecosystem that finds tests without a manifest: those of a project further down need that one's install. */
function withoutInnerProjects(ecosystem: Ecosystem): Ecosystem {
  const { manifests = [] } = ecosystem;
  const outer = (project: ProjectFiles): ProjectFiles => {
    const inner = new Set(foldersWith(project, manifests).filter((folder) => !/(^|\/)tests?$/.test(folder)));
    if (inner.size === 0 || project.has(...manifests)) return project;
    return {
      ...project,
      paths: project.paths.filter((path) => !foldersAbove(path).some((each) => inner.has(each))),
    };
  };
  return { ...ecosystem, commands: (project, env) => ecosystem.commands(outer(project), env) };
}

/** The install and the tests that the project in `folder` evidently has, and the programs needed to work on it. */
export async function evidentCommands(
  repository: ProjectFiles,
  env: NodeJS.ProcessEnv,
  folder = "",
): Promise<Evident> {
  const found = await Promise.all(ECOSYSTEMS.map((each) => commandsOf(each, repository, folder, env)));
  const all = (field: keyof ProjectCommands, from = found) => [
    ...new Set(from.flatMap((each) => each?.[field] ?? [])),
  ];

  // A `test` target mostly wraps the language's own command, so it is the check only where there is no other.
  const own = all(
    "check",
    found.filter((_, index) => ECOSYSTEMS[index] !== make),
  );
  const check = own.length > 0 ? own : all("check");
  const flaw = await manifestFlaw(filesIn(repository, folder));
  return { setup: all("setup"), check: flaw ? [] : check, tools: all("tools"), flaw };
}

/** A member of a workspace is installed and tested with the whole, which its change can break. */
async function commandsOf(
  ecosystem: Ecosystem,
  repository: ProjectFiles,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<ProjectCommands | undefined> {
  const own = () => ecosystem.commands(filesIn(repository, folder), env);

  for (const top of foldersAbove(folder).reverse()) {
    const workspace = filesIn(repository, top);
    const further = await ecosystem.memberChecks?.(workspace, posix.relative(`/${top}`, `/${folder}`), env);
    const whole = further && (await ecosystem.commands(workspace, env));
    if (!whole) continue;

    const atTop = (commands: string[]) => commands.map((command) => commandFor(top, folder, command));
    const check = whole.check.length > 0 ? [...atTop(whole.check), ...further] : ((await own())?.check ?? []);
    return { setup: atTop(whole.setup), check, tools: whole.tools };
  }
  return own();
}

/** The tests of a manifest that cannot be read would be left out, and the others would pass for the whole. */
async function manifestFlaw({ text, folder }: ProjectFiles): Promise<string | undefined> {
  for (const name of ["package.json", "composer.json"]) {
    try {
      JSON.parse((await text(name)) || "{}");
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return `${posix.join(folder, name)} is not JSON in UTF-8 (${error.message.replace(/[^ -~]+/g, " ")})`;
    }
  }
  return undefined;
}

/** What the machine lacks, going by the output of a setup or check that failed. */
export async function findLack(
  output: string,
  project: ProjectFiles,
  env: NodeJS.ProcessEnv,
): Promise<Lack | undefined> {
  const plain = stripVTControlCharacters(output);
  const found = await Promise.all(ECOSYSTEMS.map((ecosystem) => ecosystem.lack?.(plain, project, env)));
  return found.find(Boolean);
}

/** Globs for every file that the command reads. Undefined if it may read any. */
export async function setupInputs(command: string, project: ProjectFiles): Promise<string[] | undefined> {
  // Package managers also look for settings and workspaces in the folders above.
  if (project.folder !== "") return undefined;

  const found = await Promise.all(ECOSYSTEMS.map((ecosystem) => ecosystem.setupInputs?.(command, project)));
  return found.find(Boolean);
}

export async function prebuildFor(
  check: string,
  repository: () => Promise<ProjectFiles>,
  project: ProjectFiles,
): Promise<Prebuild | undefined> {
  const found = await Promise.all(ECOSYSTEMS.map((each) => each.prebuild?.(check, repository, project)));
  return found.find(Boolean);
}

export async function cachePlans(
  folders: CacheFolders,
  projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const plans = await Promise.all(ECOSYSTEMS.map((ecosystem) => ecosystem.caches?.(folders, projects, env)));
  return plans.flatMap((each) => each ?? []);
}
