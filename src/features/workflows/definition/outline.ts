import { oneLine } from "../../../base/columns.ts";
import type { View } from "../../../base/view.ts";
import { plural } from "../../../base/wording.ts";
import { neededStages } from "../flow/options.ts";
import { type Definition, STAGE_DEFAULTS, type Stage } from "./schema.ts";

const WORK_WIDTH = 60;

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

export function drawAsText({ name, description, inputs, stages }: Outline, view: View): string {
  const extent = `${plural(stages.length, "stage")} in ${plural(stages.at(-1)?.step ?? 0, "step")}`;

  const rows = stages.map((stage, index) => {
    const sources = [...stage.needs, ...stage.files].map((source) => oneLine(source));
    return [
      stages[index - 1]?.step === stage.step ? "" : view.dim(String(stage.step)),
      view.bold(oneLine(stage.name)),
      workOf(stage),
      [sources.length > 0 && `← ${sources.join(", ")}`, view.dim(settingsOf(stage))]
        .filter(Boolean)
        .join("  "),
    ];
  });

  return [
    `${view.bold(oneLine(name))}: ${extent}, no faults`,
    ...(description ? [oneLine(description)] : []),
    ...Object.entries(inputs).map(([input, value]) => `input ${input} = ${oneLine(value, WORK_WIDTH)}`),
    view.columns(rows, { indent: "  " }),
  ].join("\n");
}

/** Nodes have ids of our own, since a stage may be called `end`, which Mermaid reserves. */
export function drawAsMermaid({ stages }: Outline): string {
  const files = [...new Set(stages.flatMap((stage) => stage.files))];
  const fileIds = new Map(files.map((file, index) => [file, `f${index + 1}`]));
  const stageIds = new Map(stages.map(({ name }, index) => [name, `s${index + 1}`]));

  const nodes = [
    ...files.map((file) => `${fileIds.get(file)}[/${label(file)}/]`),
    ...stages.map(
      (stage) => `${stageIds.get(stage.name)}[${label(stage.name, workOf(stage), settingsOf(stage))}]`,
    ),
  ];
  const edges = stages.flatMap(({ name, needs, files }) => [
    ...files.map((file) => `${fileIds.get(file)} -.-> ${stageIds.get(name)}`),
    ...needs.map((need) => `${stageIds.get(need)} --> ${stageIds.get(name)}`),
  ]);
  return ["flowchart TD", ...nodes, ...edges].join("\n  ");
}

/** Mermaid reads HTML, Markdown and directives even within quotes, so signs go as entity codes. */
function label(...lines: string[]): string {
  const escaped = (line: string): string =>
    oneLine(line).replace(/[^\p{L}\p{N} ,./…-]/gu, (sign) => `#${sign.codePointAt(0)};`);
  return `"${lines.filter(Boolean).map(escaped).join("<br>")}"`;
}

function workOf({ agent, title, run }: OutlinedStage): string {
  return oneLine(run === undefined ? `${agent}: ${title}` : `$ ${run}`, WORK_WIDTH);
}

/** Only what differs from the defaults. */
function settingsOf({ type, priority, timeout, retry, approve }: OutlinedStage): string {
  const settings = [
    type !== STAGE_DEFAULTS.type && type,
    priority !== STAGE_DEFAULTS.priority && `priority ${priority}`,
    timeout && `timeout ${oneLine(timeout)}`,
    retry > 0 && `retry ${retry}`,
    approve && "waits for approval",
  ].filter(Boolean);
  return settings.length > 0 ? `(${settings.join(", ")})` : "";
}
