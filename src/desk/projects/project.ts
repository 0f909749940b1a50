import { basename, dirname, posix } from "node:path";
import * as v from "valibot";
import { requireName } from "../../base/names.ts";
import type { Refusal } from "../../base/refusal.ts";
import { oneOf } from "../../base/schema.ts";
import type { Listing } from "../../store/listing.ts";
import { unlessBroken } from "../../store/read.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { loadFields } from "../../store/yaml/decode.ts";
import { noSuch } from "../missing.ts";
import { SandboxSchema } from "../sandbox-settings.ts";
import { CountSchema } from "../settings.ts";
import { type LocalPaths, localPaths, PathMap } from "./local-paths.ts";

export const GENERIC_COORDINATOR = "coordinator@{project}";

const BARE_VALUE =
  /((?:^|[{,])[ \t]*(?:address|branch|base|worktree):[ \t]+)((?:[\w.@/+-]|\{\w+\})+)(?=[ \t]*(?:[,}#]|$))/gm;

const OneOrMoreSchema = v.pipe(
  v.union([v.string(), v.array(v.string())]),
  v.transform((value) => (typeof value === "string" ? [value] : value)),
);

/** A folder of the repository, as Git spells it. The top is the empty text. */
export const FolderSchema = v.pipe(
  v.string(),
  v.check(
    (path) => !/^(\/|~|\.\.(\/|$))/.test(posix.normalize(path)),
    "must be a folder inside the repository, such as apps/web",
  ),
  v.transform((path) => posix.normalize(path).replace(/^\.?\/?$|\/$/, "")),
);

/** How work on a repository is prepared, checked and reviewed. */
export const PolicySchema = v.looseObject({
  /** Where this record's check, setup and teardown run. */
  folder: v.optional(FolderSchema),
  check: v.optional(OneOrMoreSchema),
  setup: v.optional(OneOrMoreSchema),
  teardown: v.optional(OneOrMoreSchema),
  copy: v.optional(OneOrMoreSchema),
  protect: v.optional(OneOrMoreSchema),
  allow: v.optional(OneOrMoreSchema),
  reviewers: v.optional(OneOrMoreSchema),
  rounds: v.optional(CountSchema),
  /** Work lands on the local target branch, or through a pull request. */
  land: v.optional(oneOf(["local", "pr"])),
});

/** How work reaches its target. Only the project says this, never one task. */
export const LandingPolicySchema = v.object({
  merge: v.optional(oneOf(["merge", "squash"])),
  commit_message: v.optional(v.string()),
  remote: v.optional(v.string()),
  github: v.optional(
    v.looseObject({
      api_url: v.optional(v.string()),
      repository: v.optional(v.string()),
      /** Apps whose reviews count although they have no write access. */
      review_bots: v.optional(OneOrMoreSchema),
    }),
  ),
});

const PLACEHOLDERS = ["{title}", "{body}", "{task}", "{project}", "{branch}", "{target}"];
export const MESSAGE_PLACEHOLDERS = PLACEHOLDERS.join(", ");

/** The first placeholder of a `commit_message` that has no value. */
export function unknownPlaceholder(template: string): string | undefined {
  return template.match(/\{\w+\}/g)?.find((placeholder) => !PLACEHOLDERS.includes(placeholder));
}

export const BranchPrefixSchema = v.pipe(
  v.string(),
  v.regex(
    /^(?!.*(?:\.\.|\.lock(?:\/|$)))(?:\w[\w.-]*\/)*(?:\w[\w.-]*)?$/,
    "must be the start of a branch name, such as agents/",
  ),
);

const RoleSchema = v.looseObject({
  address: v.string(),
  branch: v.string(),
  base: v.optional(v.string()),
  worktree: v.optional(v.string()),
  purpose: v.optional(v.string()),
  agent: v.optional(v.string()),
});

const ProjectSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/project/v1")),
  project: v.string(),
  repository: v.optional(v.string()),
  worktree_root: v.optional(v.string()),
  /** Tells a clone of the repository on a machine that has it at another path. */
  known_by: v.optional(
    v.looseObject({ remote: v.optional(v.string()), root_commit: v.optional(v.string()) }),
  ),
  roles: v.optional(v.record(v.string(), RoleSchema)),
  branch_prefix: v.optional(BranchPrefixSchema),
  sandbox: v.optional(SandboxSchema),
  ...PolicySchema.entries,
  ...LandingPolicySchema.entries,
});

export type Policy = v.InferOutput<typeof PolicySchema>;
export type LandingPolicy = v.InferOutput<typeof LandingPolicySchema>;
export type Project = v.InferOutput<typeof ProjectSchema>;
export type Role = v.InferOutput<typeof RoleSchema>;

const PROJECT: RecordKind<Project> = {
  noun: "project",
  schema: ProjectSchema,
  holdsSettings: true,
  mend: quoteBareTemplates,
  ownName: { field: "project", of: (file) => basename(dirname(file)) },
};

export function defaultRoles(trunk: string): Record<"main" | "coordinator" | "driver", Role> {
  const placement = { base: trunk, worktree: "{worktree_root}/{name}" };
  return {
    main: { address: "main@{project}", branch: trunk, worktree: "{repository}" },
    coordinator: { address: "coordinator.{name}@{project}", branch: "integration/{name}", ...placement },
    driver: { address: "driver.{name}@{project}", branch: "delivery/{name}", ...placement },
  };
}

/** The branch of the project's primary checkout, as its roles have it. */
export function trunkOf({ roles }: Project): string {
  const generic = roles?.coordinator?.address === GENERIC_COORDINATOR ? roles.coordinator : undefined;
  return (roles?.main ?? generic)?.branch ?? "main";
}

export function projectFolder(name: string): string {
  return `work/${requireName("project", name)}`;
}

/** The one project asked for, or else every folder that may hold one. */
export function projectFolders(desk: Store, name?: string): string[] {
  return name === undefined ? desk.names("work").map((each) => `work/${each}`) : [projectFolder(name)];
}

export function projectFile(name: string): string {
  return `${projectFolder(name)}/project.yaml`;
}

export function findProject(desk: Store, name: string): Project | undefined {
  const recorded = desk.find(PROJECT, projectFile(name));
  return recorded && withLocalPaths(recorded, localPaths(desk));
}

function withLocalPaths(project: Project, overrides: Map<string, LocalPaths>): Project {
  const local = overrides.get(project.project);
  if (!local) return project;
  return {
    ...project,
    repository: local.repository ?? project.repository,
    worktree_root: local.worktree_root,
  };
}

/** For each project that has paths of its own on this machine. */
export function pathMaps(desk: Store): Map<string, PathMap> {
  const maps = new Map<string, PathMap>();
  for (const [name, local] of localPaths(desk)) {
    // A broken project's seats can still be read, and whatever would work in them needs the project too.
    unlessBroken(() => maps.set(name, new PathMap(desk.find(PROJECT, projectFile(name)) ?? {}, local)));
  }
  return maps;
}

export function readProject(desk: Store, name: string): Project {
  const project = findProject(desk, name);
  if (!project) throw noSuchProject(desk, name);
  return project;
}

export function createProject(desk: Store, project: Project): boolean {
  return desk.create(PROJECT, projectFile(project.project), {
    ...project,
    schema: "atdd-workflow/project/v1",
  });
}

/** `change` gets the shared record, without this machine's paths. */
export function updateProject(desk: Store, name: string, change: (project: Project) => Project): Project {
  const recorded = desk.update(PROJECT, projectFile(name), (project) => {
    if (!project) throw noSuchProject(desk, name);
    return change(project);
  });
  return withLocalPaths(recorded, localPaths(desk));
}

export function listProjects(desk: Store): Listing<Project> {
  const files = projectFolders(desk).map((folder) => `${folder}/project.yaml`);
  const { rows, faults } = desk.list(PROJECT, "projects", files, (project) => project);
  const overrides = localPaths(desk);
  return { rows: rows.map((project) => withLocalPaths(project, overrides)), faults };
}

function noSuchProject(desk: Store, name: string): Refusal {
  const known = listProjects(desk).rows.map(({ project }) => project);
  return noSuch("project", name, known, "deskmoot project list");
}

/**
 * People write a role as `{ address: driver.{name}@{project} }`, though YAML allows no bare brace inside
 * braces. This quotes such values, in a file that cannot be read as it is.
 */
export function quoteBareTemplates(text: string): string {
  const quoted = text.replace(BARE_VALUE, (whole, key: string, value: string) =>
    value.includes("{") ? `${key}'${value}'` : whole,
  );
  return quoted === text || unlessBroken(() => loadFields("project.yaml", text)) ? text : quoted;
}
