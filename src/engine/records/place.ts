import * as v from "valibot";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));

export const BranchPlaceSchema = v.looseObject({
  kind: v.literal("branch"),
  branch: v.string(),
  worktree: v.string(),
  /** Where the branch starts if it is new. */
  start: v.string(),
  /** The branch that the work is measured against. */
  target: v.string(),
  /** For a pull request, the target is that branch of this remote. */
  remote: text,
  /** A commit to merge in first, leaving any conflicts to the agent. */
  merge: text,
  message: v.string(),
  /** What a later round was asked to do. Its commit says so, unless the driver's closing words say better. */
  round_message: text,
  /** A person's own message for the commit, which is tried as it stands. */
  given_message: text,
  /** The project's checks, so that a change to them is noticed. */
  checks: v.array(v.string()),
  /** The driver has been told of secrets on the branch, so a message that still holds one is rewritten. */
  secrets_named: v.optional(v.boolean()),
  has_work: v.optional(v.boolean()),
  /** A person knows that `setup` fails on the base, and wants the driver to start all the same. */
  setup_may_fail: v.optional(v.boolean()),
  /** `start` is the code of the jobs that this one needs, which flows on even if this one adds nothing. */
  inherited: v.optional(v.boolean()),
});

export const PlaceSchema = v.variant("kind", [
  BranchPlaceSchema,
  v.looseObject({
    kind: v.literal("commit"),
    commit: v.string(),
    base: text,
    /** It is the code of the jobs that this one needs, and so flows on. */
    inherited: v.optional(v.boolean()),
  }),
  v.looseObject({ kind: v.literal("folder"), path: v.string() }),
]);

/** For a job that works on the commits of the jobs it needs. It becomes a place when the job starts. */
export const CodeSchema = v.looseObject({
  /** The commit to work on if none of those has one. */
  start: text,
  write: v.optional(v.omit(BranchPlaceSchema, ["kind", "start"])),
  /** The job need not write, and then leaves no branch. */
  optional: v.optional(v.boolean()),
  /** Branches to delete once the written one holds all that they do. */
  prune: texts,
  /** Report the files that several of those jobs changed. */
  overlaps: v.optional(v.boolean()),
});
export type BranchPlace = Extract<Place, { kind: "branch" }>;
export type Place = v.InferOutput<typeof PlaceSchema>;

export type BranchToWrite = NonNullable<v.InferOutput<typeof CodeSchema>["write"]>;
