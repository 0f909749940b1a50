import { listThreads, type Thread } from "../../desk/mail/thread.ts";
import { listProjects, type Project, readProject } from "../../desk/projects/project.ts";
import { misplacement } from "../../desk/seats/roles.ts";
import { listSeats, type Seat } from "../../desk/seats/seat.ts";
import type { Store } from "../../store/store.ts";
import { configurationFaults, readConflictConcerns } from "./attention.ts";
import { mailWaitConcerns, readDebts } from "./mail.ts";
import { deskOverviewOf, type Overview } from "./overview.ts";
import { withRepositoryConcerns } from "./repository-concerns.ts";
import { type TaskSummary, taskSummarizer } from "./task-summary.ts";
import { readWorkload } from "./workload.ts";

export interface DeskStatus extends Overview {
  desk: string;
  counts: Overview["counts"] & { projects: number };
  records?: { projects: Project[]; seats: Seat[]; tasks: TaskSummary[]; threads: Thread[] };
}

export interface ProjectStatus extends Overview {
  project: Project;
  seats: Seat[];
  unprojected: { seat: string; reason: string }[];
  records?: { tasks: TaskSummary[]; threads: Thread[] };
}

export async function readDeskStatus(
  desk: Store,
  { all }: { all: boolean },
  env: NodeJS.ProcessEnv,
): Promise<DeskStatus> {
  const projects = listProjects(desk);
  const work = readWorkload(desk);
  const debts = readDebts(desk);
  const conflicts = readConflictConcerns(desk);
  const seats = all ? listSeats(desk) : undefined;

  const faults = [
    ...configurationFaults(desk),
    ...projects.faults,
    ...(seats?.faults ?? []),
    ...debts.faults,
    ...conflicts.faults,
  ];
  const overview = deskOverviewOf(desk, work, debts.rows, faults, [
    ...conflicts.rows,
    ...mailWaitConcerns(desk),
  ]);
  return {
    desk: desk.root,
    ...(await withRepositoryConcerns(desk, work, overview, env)),
    counts: { projects: projects.rows.length, ...overview.counts },
    records: seats && {
      projects: projects.rows,
      seats: seats.rows,
      tasks: work.tasks.map(taskSummarizer(work)),
      threads: listThreads(desk).rows,
    },
  };
}

export async function readProjectStatus(
  desk: Store,
  name: string,
  { all }: { all: boolean },
  env: NodeJS.ProcessEnv,
): Promise<ProjectStatus> {
  const project = readProject(desk, name);
  const seats = listSeats(desk, name);
  const work = readWorkload(desk, name);
  const debts = readDebts(desk);

  const isMember = (address: string): boolean => address.endsWith(`@${name}`);
  const owed = debts.rows.filter(({ from, owed_by }) => isMember(from) || isMember(owed_by));
  const others = [...readConflictConcerns(desk, name).rows, ...mailWaitConcerns(desk, isMember)];
  const overview = deskOverviewOf(desk, work, owed, [...seats.faults, ...debts.faults], others);
  return {
    ...(await withRepositoryConcerns(desk, work, overview, env)),
    project,
    seats: seats.rows.filter((seat) => all || !seat.retired),
    unprojected: seats.rows.flatMap((seat) => {
      const reason = misplacement(project, seat);
      return reason ? [{ seat: seat.address, reason }] : [];
    }),
    records: all
      ? {
          tasks: work.tasks.map(taskSummarizer(work)),
          threads: listThreads(desk).rows.filter(({ participants }) => participants.some(isMember)),
        }
      : undefined,
  };
}
