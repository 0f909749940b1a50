import type { Field } from "../../../commands/call/fields.ts";
import { findPortfolio } from "../../../desk/portfolio.ts";
import { listProjects } from "../../../desk/projects/project.ts";
import { registeredNames } from "../../../desk/registered-agents.ts";
import { listSeats } from "../../../desk/seats/seat.ts";
import { listTasks, taskName } from "../../../desk/tasks/task.ts";
import { listRuns } from "../../../engine/records/run.ts";
import { isHalted } from "../../../engine/runs/state.ts";
import { supersession } from "../../../features/resume/find-run.ts";
import type { Store } from "../../../store/store.ts";

/** A word that Tab can give. */
export interface Candidate {
  word: string;
  meaning: string;
}

/** The field that the next word will fill. `project` is set where a task's first word has been typed. */
export interface Blank {
  name: string;
  declared: Field;
  project?: string;
}

/** The Desk's tasks, seats, projects, agents or unfinished runs, where the field takes one. */
export function namesFor({ name, declared, project }: Blank, desk: () => Store): Candidate[] {
  if (declared.kind === "task") {
    const { rows } = listTasks(desk(), project);
    return rows.map((task) => ({ word: project ? task.id : taskName(task), meaning: task.title }));
  }
  if (takesSeat(name, declared)) {
    return listSeats(desk()).rows.map(({ address }) => ({ word: address, meaning: "" }));
  }
  if (name === "project") {
    return listProjects(desk()).rows.map((each) => ({ word: each.project, meaning: "" }));
  }
  if (takesAgent(name, declared)) {
    const ids = findPortfolio(desk())?.models.map(({ id }) => id) ?? [];
    return [...new Set([...registeredNames(desk()), ...ids])].map((word) => ({ word, meaning: "" }));
  }
  if (name === "run" && declared.positional) {
    const unfinished = listRuns(desk()).rows.filter((run) => !run.end || isHalted(run));
    const resumable = unfinished.filter((run) => !supersession(desk(), run));
    return resumable.map(({ id, title }) => ({ word: id, meaning: title }));
  }
  return [];
}

function takesAgent(name: string, { placeholder, positional }: Field): boolean {
  return ["agent", "reviewer"].includes(name) && (positional || placeholder === "NAME");
}

function takesSeat(name: string, { kind, placeholder, positional }: Field): boolean {
  if (positional) return name === "seat" || name === "address";
  return kind === "actor" || placeholder === "ADDRESS";
}
