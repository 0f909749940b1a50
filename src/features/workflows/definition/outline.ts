import { type Definition, neededStages, type Stage } from "./definition.ts";

export interface OutlinedStage extends Omit<Stage, "from"> {
  /** One more than the highest step among its needs. Stages of one step can run side by side. */
  step: number;
  needs: string[];
  files: string[];
}

/** A workflow's plan, without the text of its files. */
export interface Outline extends Omit<Definition, "stages"> {
  stages: OutlinedStage[];
}

export function outlineOf(definition: Definition): Outline {
  const steps = new Map<string, number>();
  const stages = definition.stages.map(({ from, ...stage }) => {
    const needs = neededStages({ from });
    const step = 1 + needs.reduce((highest, need) => Math.max(highest, steps.get(need) ?? 0), 0);
    steps.set(stage.name, step);
    return {
      ...stage,
      step,
      needs,
      files: from.flatMap((source) => ("file" in source ? [source.file] : [])),
    };
  });
  return { ...definition, stages: stages.sort((a, b) => a.step - b.step) };
}
