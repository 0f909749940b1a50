import { listThreads, type Thread } from "../../desk/mail/thread.ts";
import { findProject } from "../../desk/projects/project.ts";
import { mainSeat, OPERATOR, parseAddress } from "../../desk/seats/address.ts";
import { type Checkpoint, findCheckpoint } from "../../desk/seats/checkpoint.ts";
import { findHandover, type Handover } from "../../desk/seats/handover.ts";
import { misplacement } from "../../desk/seats/roles.ts";
import { findSeat, readSeat, type Seat, seatFolder } from "../../desk/seats/seat.ts";
import type { Store } from "../../store/store.ts";
import type { UnannouncedMail } from "../live-seats/notices.ts";
import { findObservation, isStale } from "../live-seats/pi-observation.ts";
import { type Fault, readOrNoteFault } from "./attention.ts";
import { type Debt, mailWaitConcerns, readableWait, readDebts } from "./mail.ts";
import { deskOverviewOf, narrowed, type Overview } from "./overview.ts";
import { type TaskSummary, taskSummarizer } from "./task-summary.ts";
import { readWorkload } from "./workload.ts";

export interface SeatStatus extends Pick<Overview, "attention" | "running"> {
  address: string;
  /** The operator and a project's main seat can act without a record. */
  seat: Seat | null;
  unprojected: string | null;
  /** All that it is assigned or coordinates. */
  tasks: TaskSummary[];
  checkpoint: Checkpoint | null;
  handover: Handover | null;
  threads: Thread[];
  owes: Debt[];
  awaits: Debt[];
  /** Pending mail that its pane has not been told of. */
  mail_wait: UnannouncedMail | null;
  /** What the Pi in the seat last said of itself. */
  activity: { state: "active" | "stale"; pid: number; model: string; heartbeat_at: string } | null;
}

export function readSeatStatus(desk: Store, address: string): SeatStatus {
  const { project: name } = parseAddress(address);
  const faults: Fault[] = [];
  const project = readOrNoteFault(faults, `work/${name}/project.yaml`, () => findProject(desk, name));
  const needsNoRecord = address === OPERATOR || (project && address === mainSeat(name));
  const seat = needsNoRecord ? findSeat(desk, address) : readSeat(desk, address);

  const folder = seatFolder(address);
  const checkpoint = readOrNoteFault(faults, `${folder}/checkpoint.yaml`, () =>
    findCheckpoint(desk, address),
  );
  const handover = readOrNoteFault(faults, `${folder}/handover.yaml`, () => findHandover(desk, address));

  // A seat can coordinate tasks of other projects.
  const work = readWorkload(desk, seat?.role === "driver" ? name : undefined);
  const tasks = work.tasks.filter((task) => task.assignee === address || task.coordinator === address);
  const debts = readDebts(desk);
  const owes = debts.rows.filter((debt) => debt.owed_by === address);
  const awaits = debts.rows.filter((debt) => debt.from === address);

  const waits = mailWaitConcerns(desk, (each) => each === address);
  const allFaults = [...faults, ...debts.faults];
  const { attention, running } = deskOverviewOf(desk, narrowed(work, tasks), owes, allFaults, waits);
  return {
    attention,
    running,
    address,
    seat: seat ?? null,
    unprojected: (project && seat && misplacement(project, seat)) ?? null,
    tasks: tasks.map(taskSummarizer(work)),
    checkpoint: checkpoint ?? null,
    handover: handover ?? null,
    threads: listThreads(desk).rows.filter(({ participants }) => participants.includes(address)),
    owes,
    awaits,
    mail_wait: readableWait(desk, address) ?? null,
    activity: activityOf(desk, address),
  };
}

/** Without the owner's token, which is the Pi's alone. */
function activityOf(desk: Store, address: string): SeatStatus["activity"] {
  const observation = findObservation(desk, address);
  if (!observation) return null;

  const { pid, model, heartbeat_at } = observation;
  return { state: isStale(observation) ? "stale" : "active", pid, model, heartbeat_at };
}
