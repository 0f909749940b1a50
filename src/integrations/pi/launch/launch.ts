import { resolve } from "node:path";
import { digest, now } from "../../../base/names.ts";
import { realPath } from "../../../base/paths.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { PortfolioEntry } from "../../../desk/portfolio.ts";
import { readProject } from "../../../desk/projects/project.ts";
import { bindSeat } from "../../../desk/seats/binding.ts";
import { requireActiveSeat, type Seat, updateSeat } from "../../../desk/seats/seat.ts";
import { findSeatPane, projectSeat } from "../../../features/live-seats/projection/seat.ts";
import type { Store } from "../../../store/store.ts";
import { type Herdr, herdrClient } from "../../herdr/client.ts";
import { withLockOrRefuse } from "../alone.ts";
import { boundSource } from "../bound.ts";
import { extensionPath } from "../extension-path.ts";
import { transcriptOf } from "../in-pane.ts";
import { createReceipt, listLaunches, newReceiptFile, RECEIPT_SCHEMA, type LaunchReceipt } from "../receipt.ts";
import { backUp } from "./backup.ts";
import { type ModelChooser, piEntries } from "./model.ts";
import { type PiLaunchRequest, type Origin, originOf } from "./origin.ts";
import { piArguments } from "./rules.ts";
import { startPi } from "./start.ts";
import { requireNoWriter, requireShell, requireVacantPane } from "./vacancy.ts";

interface Launch extends PiLaunchRequest {
  dryRun: boolean;
  env: NodeJS.ProcessEnv;
  /** The Desk's, strongest first. */
  agents: PortfolioEntry[];
  chooseModel: ModelChooser;
  /** Refuses while a run, a job or an agent of any kind is at work in the seat, and else keeps them out. */
  inVacantSeat(start: () => Promise<void>): Promise<void>;
}

export interface LaunchedPi {
  candidate: string;
  piSession: string;
  /** Null in a dry run for a seat that has no pane yet. */
  pane: string | null;
  herdrSession: string;
  receipt: string;
  /** Empty if Pi had been started by a launch that was cut short. */
  command: string[];
  dryRun: boolean;
}

export function launchPi(desk: Store, address: string, launch: Launch): Promise<LaunchedPi> {
  const herdr = herdrClient(launch.herdrSession, launch.env);
  if (launch.dryRun) return launchAnew(desk, herdr, address, launch);

  const lock = desk.local("locks", "launches", `${digest(address, 16)}.lock`);
  return withLockOrRefuse(lock, `launching ${address}`, async () => {
    return (await finishInterrupted(desk, herdr, address)) ?? launchAnew(desk, herdr, address, launch);
  });
}

async function launchAnew(desk: Store, herdr: Herdr, address: string, launch: Launch): Promise<LaunchedPi> {
  const { herdrSession, dryRun, env } = launch;
  const seat = requireActiveSeat(desk, address);
  const cwd = realPath(resolve(readProject(desk, seat.project).repository ?? "", seat.worktree));
  const origin = originOf(desk, seat, cwd, launch);
  const { session } = origin;

  const entries = piEntries(desk, launch.agents, env);
  const { id, selection } = await launch.chooseModel(
    entries.map((entry) => entry.id),
    seat,
    origin.tasks,
  );
  const candidate = entries.find((entry) => entry.id === id) ?? entries[0];
  const args = piArguments(session, candidate.args ?? [], extensionPath());
  await requireNoOtherPi(desk, herdr, seat, origin, env);

  const pane = await paneFor(desk, herdr, address, origin, launch);
  await requireUsablePane(herdr, address, pane, origin.pane);

  const file = newReceiptFile(session.id);
  const launched = {
    candidate: candidate.id,
    piSession: session.id,
    pane: pane ?? null,
    herdrSession,
    receipt: desk.path(file),
    command: ["pi", ...args],
    dryRun,
  };
  await launch.inVacantSeat(async () => {
    if (dryRun || pane === undefined) return;

    const relocation = origin.adoption && backUp(desk, origin.adoption);
    const transcript = await startPi(herdr, { root: desk.root, address, cwd, args, pane, session });
    const receipt: LaunchReceipt = {
      schema: RECEIPT_SCHEMA,
      seat: address,
      tasks: origin.tasks,
      candidate: candidate.id,
      selection,
      pi_session: session.id,
      pi_session_path: transcript,
      herdr_session: herdrSession,
      pane,
      created_at: now(),
      handover_replacement: origin.replacement,
      relocation,
    };
    createReceipt(desk, file, receipt);
    bindTo(desk, file, receipt);
  });
  return launched;
}

async function paneFor(
  desk: Store,
  herdr: Herdr,
  address: string,
  origin: Origin,
  { dryRun, env }: Launch,
): Promise<string | undefined> {
  // A request ties the successor to its source's pane, which a person may have made and attached.
  if (origin.replacement && origin.pane && (await herdr.findPane(origin.pane))) return origin.pane;

  const host = { application: "herdr", session: herdr.session, env } as const;
  return dryRun ? findSeatPane(desk, address, host) : (await projectSeat(desk, address, host)).pane;
}

/** Neither the seat nor the transcript may end up with two agents. */
async function requireNoOtherPi(
  desk: Store,
  herdr: Herdr,
  seat: Seat,
  origin: Origin,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const source = origin.adoption?.source;
  if (source) {
    const sourceHerdr = herdrClient(source.herdr_session, env);
    await requireVacantPane(sourceHerdr, source.pane);
    await requireNoWriter(sourceHerdr, source.pi_session);
  }
  if (origin.session.path) await requireNoWriter(herdr, origin.session.id);

  const { herdr_session, pi_session } = boundSource(desk, seat);
  if (herdr_session && pi_session) await requireNoWriter(herdrClient(herdr_session, env), pi_session);
}

async function requireUsablePane(
  herdr: Herdr,
  address: string,
  pane?: string,
  wanted?: string,
): Promise<void> {
  if (wanted !== undefined && pane !== wanted) {
    throw new Refusal("other-pane", `The pane of ${address} is ${pane ?? "not there yet"}, not ${wanted}.`, {
      hint: "The projection chooses a seat's pane. To move a session into it, use --adopt-session.",
    });
  }
  if (pane === undefined) return;

  await requireVacantPane(herdr, pane);
  await requireShell(herdr, pane);
}

/** A launch that was killed between its receipt and its binding left a verified Pi, which is bound now. */
async function finishInterrupted(desk: Store, herdr: Herdr, address: string): Promise<LaunchedPi | undefined> {
  const { runtime } = requireActiveSeat(desk, address);
  const last = listLaunches(desk, address).rows.at(-1);
  if (last?.receipt.herdr_session !== herdr.session) return undefined;

  const { file, receipt } = last;
  if (receipt.created_at <= (runtime?.attached_at ?? "")) return undefined;
  const agent = await herdr.findAgent(receipt.pane);
  if (!agent || transcriptOf(agent) !== receipt.pi_session_path) return undefined;

  bindTo(desk, file, receipt);
  const { candidate, pi_session: piSession, pane, herdr_session: herdrSession } = receipt;
  return { candidate, piSession, pane, herdrSession, receipt: desk.path(file), command: [], dryRun: false };
}

function bindTo(desk: Store, file: string, receipt: LaunchReceipt): void {
  const { pi_session, pi_session_path, herdr_session: session, pane, candidate: model } = receipt;

  updateSeat(desk, receipt.seat, (seat) => {
    const bound = bindSeat(seat, { application: "herdr", session, pane, wake: "native" }, "herdr");
    const chosen_by = receipt.selection.result === "selected" ? ("jev" as const) : undefined;
    const launch = { model, chosen_by, pi_session, pi_session_path, launch_receipt: desk.path(file) };
    return { ...bound, runtime: bound.runtime && { ...bound.runtime, ...launch } };
  });
}
