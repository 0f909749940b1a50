import * as v from "valibot";
import { DurationSchema } from "../../../base/time.ts";

export const STAGE_DEFAULTS = { type: "custom", priority: 3, retry: 0, approve: false };

const MOST_RETRIES = 100;
export const INPUT_NAME = /^[A-Za-z_][\w-]{0,63}$/;

function described<Schema extends v.GenericSchema>(description: string, schema: Schema) {
  return v.optional(v.pipe(schema, v.description(description)));
}

function wholeNumber(min: number, max: number) {
  const rule = `must be a whole number from ${min} to ${max}`;
  return v.pipe(v.number(rule), v.integer(rule), v.minValue(min, rule), v.maxValue(max, rule));
}

const TextSchema = v.pipe(v.string("must be text"), v.regex(/\S/, "must not be empty"));

const WordSchema = v.pipe(
  v.string("must be text"),
  v.regex(
    /^[A-Za-z0-9][\w-]{0,63}$/,
    "must be up to 64 letters, digits, hyphens and underscores, starting with a letter or digit",
  ),
);

export const StageSchema = v.strictObject({
  name: v.pipe(
    v.string("must be text"),
    v.regex(/^[^\s/][^\t\n\r/]{0,99}$/, "must be one line of up to 100 characters, without a slash"),
    v.description("What other stages call this one in their `from`."),
  ),
  agent: described("The agent that does the stage. With neither this nor `run`, one is chosen.", TextSchema),
  title: described(`What the agent is to do. It may hold inputs, as \${{ inputs.name }}.`, TextSchema),
  run: described("A shell command. It gets `from` on stdin, and inputs as $INPUT_NAME.", TextSchema),
  from: described(
    "What the stage is given: a stage, a file relative to this one, or a list of both.",
    v.union([TextSchema, v.array(TextSchema)], "must be a stage, a file, or a list of those"),
  ),
  type: described("The type on the board, `custom` by default. `code` writes in a worktree.", WordSchema),
  priority: described("1 is the most urgent, and 3 the default.", wholeNumber(1, 5)),
  timeout: described("The longest that one attempt may take, such as 90s or 30m.", DurationSchema),
  retry: described("Further attempts after a failure.", wholeNumber(0, MOST_RETRIES)),
  approve: described("Pause for a person before the stage starts.", v.boolean("must be true or false")),
});

export const InputSchema = v.strictObject({
  description: v.optional(v.string("must be text")),
  default: described("Without a default, the input must be given.", v.string("must be text")),
});

export const WorkflowSchema = v.strictObject({
  $schema: v.optional(v.string("must be text")),
  name: described("The workflow's label. By default, the name of its file.", TextSchema),
  description: v.optional(v.string("must be text")),
  inputs: described(
    "What --input name=value may set, each with its default. One with no default must be given.",
    v.record(
      v.pipe(v.string(), v.regex(INPUT_NAME, "must be named with letters, digits, hyphens and underscores")),
      v.union(
        [v.string(), v.null(), InputSchema],
        "must be a default value, or have `default` and `description`",
      ),
      "must be `name: default` fields",
    ),
  ),
  stages: v.pipe(
    v.array(StageSchema, "must be a list of stages"),
    v.minLength(1, "must hold at least one stage"),
  ),
});

export type WrittenStage = v.InferOutput<typeof StageSchema>;

/** What a stage is given: another stage's result, or a file (as its path was written) with its text. */
export type StageSource = { stage: string } | { file: string; text: string };

/** Has either `run`, or a `title` and perhaps an `agent`. */
export interface Stage {
  name: string;
  agent?: string;
  /** With the inputs' values filled in. */
  title?: string;
  run?: string;
  from: StageSource[];
  type: string;
  priority: number;
  timeout?: string;
  retry: number;
  approve: boolean;
}

/** A workflow in which no fault was found, with every default filled in. */
export interface Definition {
  name: string;
  description?: string;
  /** An absolute path, if it was read from a file. */
  file?: string;
  /** The value of each input. */
  inputs: Record<string, string>;
  /** Each comes after all that it needs. */
  stages: Stage[];
}

/** The environment variable through which a `run:` stage gets an input. */
export function inputVariable(name: string): string {
  return `INPUT_${name.toUpperCase().replaceAll("-", "_")}`;
}
