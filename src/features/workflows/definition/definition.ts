/** What a stage is given: another stage's result, or a file (as its path was written) with its text. */
export type Source = { stage: string } | { file: string; text: string };

/** Has either `run`, or a `title` and perhaps an `agent`. */
export interface Stage {
  name: string;
  agent?: string;
  /** With the inputs' values filled in. */
  title?: string;
  run?: string;
  from: Source[];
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

/** The names of the stages whose results `stage` takes. */
export function neededStages(stage: Pick<Stage, "from">): string[] {
  return stage.from.flatMap((source) => ("stage" in source ? [source.stage] : []));
}
