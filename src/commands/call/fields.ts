/** The kinds of value that a command can take. They are plain data, so every front door can describe them. */
export type Shape =
  | { kind: "flag" }
  | { kind: "flagOrNumber" }
  | { kind: "text" }
  | { kind: "list"; commas?: boolean }
  | { kind: "integer"; min: number; max?: number }
  | { kind: "dollars" }
  | { kind: "choice"; choices: readonly string[] }
  | { kind: "duration" }
  | { kind: "longText"; maxBytes: number }
  | { kind: "actor" }
  | { kind: "task"; bareId?: boolean; several?: { unless: string } };

interface Options<Default = never> {
  required?: boolean;
  /** Given as a bare word, not after a flag. */
  positional?: boolean;
  default?: Default;
  /** What stands for the value in help: `CMD`. */
  placeholder?: string;
  /** A letter that also names the flag. */
  short?: string;
  /** A flag that this command lacks, and for which people mean this one. */
  suggestFor?: string;
  /** For text that a command line may give as a task's name: it becomes that task's id, or its latest run's. */
  byTask?: "id" | "run";
}

declare const valueType: unique symbol;

export type Field<Value = unknown> = Shape &
  Options<string | number> & { help: string; [valueType]?: [Value] };
export type InputFields = Record<string, Field>;
export type InputOf<Declared extends InputFields> = {
  [Key in keyof Declared]: NonNullable<Declared[Key][typeof valueType]>[0];
};

export interface TaskName {
  project: string;
  id: string;
}

type Maybe<Value, Given> = Field<
  Given extends { required: true } | { default: string | number } ? Value : Value | undefined
>;

/** On a command line, the task of the worktree around the caller, or the only one that fits the command. */
export const UNNAMED = ".";

const LONG_TEXT_BYTES = 4 * 1024 * 1024;

export const field = {
  positional(help: string): Field<string> {
    return { kind: "text", help, positional: true, required: true };
  },

  optionalPositional(help: string): Field<string | undefined> {
    return { kind: "text", help, positional: true };
  },

  /** All the remaining words. */
  rest(help: string, options?: Pick<Options, "required">): Field<string[]> {
    return { kind: "list", help, positional: true, ...options };
  },

  flag(help: string, options?: Pick<Options, "short">): Field<boolean> {
    return { kind: "flag", help, ...options };
  },

  /** True when bare. It takes the next word only if that is a number. */
  flagOrNumber(help: string): Field<boolean | number> {
    return { kind: "flagOrNumber", help };
  },

  text<const Given extends Options<string>>(help: string, options?: Given): Maybe<string, Given> {
    return { kind: "text", help, ...options };
  },

  /** A flag that may be repeated, and is empty when absent. With `commas`, `a,b` is two items. */
  list(help: string, options?: Options & { commas?: boolean }): Field<string[]> {
    return { kind: "list", help, ...options };
  },

  integer<const Given extends Options<number> & { min: number; max?: number }>(
    help: string,
    options: Given,
  ): Maybe<number, Given> {
    return { kind: "integer", help, ...options };
  },

  dollars(help: string): Field<number | undefined> {
    return { kind: "dollars", help };
  },

  choice<const Choice extends string, const Given extends Options<Choice>>(
    help: string,
    choices: readonly Choice[],
    options?: Given,
  ): Maybe<Choice, Given> {
    return { kind: "choice", help, choices, ...options };
  },

  /** Typed as `30m`, and given to the command in milliseconds. */
  duration<const Given extends Options<string>>(help: string, options?: Given): Maybe<number, Given> {
    return { kind: "duration", help, ...options };
  },

  /** Text that can also come from stdin, as `-`, or from a file: `body` brings `--body-file`. */
  longText<const Given extends Options & { maxBytes?: number }>(
    help: string,
    options?: Given,
  ): Maybe<string, Given> {
    return { kind: "longText", help, maxBytes: LONG_TEXT_BYTES, ...options };
  },

  /** The address of whoever acts, which defaults to `ATDD_WORKFLOW_SEAT`. */
  actor<const Given extends Pick<Options, "required">>(help: string, options?: Given): Maybe<string, Given> {
    return { kind: "actor", help, ...options };
  },

  /** A program gives `<project>/<task>`. A command line may say less, which `resolveTaskNames` makes good. */
  task(): Field<TaskName> {
    const help =
      "The task, as project/id, its id or the start of its id. By default the task of this worktree, or the only one that fits";
    return { kind: "task", help, positional: true, required: true };
  },

  /** All the remaining words. With none, one task is implied `unless` that flag is given. */
  tasks(help: string, several: { unless: string }): Field<TaskName[]> {
    return { kind: "task", help, positional: true, several };
  },

  /** A flag whose value names a task. */
  taskOption(help: string): Field<TaskName | undefined> {
    return { kind: "task", help };
  },

  /** The same for a command with `--repo`, where the id alone names a task of that repository. */
  taskInRepo(help: string): Field<TaskName | string | undefined> {
    return { kind: "task", help, bareId: true };
  },
};

export function namesTask({ kind, byTask }: Field): boolean {
  return kind === "task" || byTask !== undefined;
}

export function flagName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
