import { createHash } from "node:crypto";
import { basename, resolve } from "node:path";
import { digest, now, requireName } from "../../base/names.ts";
import { findProgram, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { PORTFOLIO_FILE, type PortfolioEntry } from "../../desk/portfolio.ts";
import { readProject } from "../../desk/projects/project.ts";
import { bindSeat } from "../../desk/seats/binding.ts";
import { requireActiveSeat, type Seat, updateSeat } from "../../desk/seats/seat.ts";
import { executableFor, readSettings } from "../../desk/settings.ts";
import { findSeatPane, projectSeat } from "../../features/live-seats/projection/seat.ts";
import { extensionPath } from "../../features/live-seats/wiring/agents.ts";
import type { Store } from "../../store/store.ts";
import { createWhole } from "../../store/write.ts";
import { type Herdr, herdrClient } from "../herdr/client.ts";
import { type Origin, originOf, type PiLaunchRequest } from "./launch-origin.ts";
import { requireNoWriter, requireShell, requireVacantPane, transcriptOf } from "./pane.ts";
import {
  boundSource,
  createReceipt,
  type LaunchReceipt,
  listLaunches,
  newReceiptFile,
  RECEIPT_SCHEMA,
  RECEIPTS,
  withLockOrRefuse,
} from "./records.ts";
import { piArguments, startPi } from "./start.ts";
import { readTranscript } from "./transcript.ts";

interface Launch extends PiLaunchRequest {
  dryRun: boolean;
  env: NodeJS.ProcessEnv;
  /** The Desk's, strongest first. */
  agents: PortfolioEntry[];
  chooseModel: ModelChooser;
  /** Refuses while a run, a job or an agent of any kind is at work in the seat, and else keeps them out. */
  inVacantSeat(start: () => Promise<void>): Promise<void>;
}

interface LaunchedPi {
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
async function finishInterrupted(
  desk: Store,
  herdr: Herdr,
  address: string,
): Promise<LaunchedPi | undefined> {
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

/** Picks one of the portfolio ids, which come strongest first, for a seat and its tasks. */
type ModelChooser = (
  ids: string[],
  seat: Seat,
  tasks: string[],
) => Promise<{ id: string; selection: LaunchReceipt["selection"] }>;

/** Those of the Desk's agents that can run Pi, strongest first. */
function piEntries(
  desk: Store,
  agents: PortfolioEntry[],
  env: NodeJS.ProcessEnv,
): [PortfolioEntry, ...PortfolioEntry[]] {
  const settings = readSettings(desk);
  const entries = agents.filter(
    ({ enabled, runtime, executable }) =>
      enabled !== false && (runtime ?? basename(executable).toLowerCase()) === "pi",
  );
  // Herdr starts the `pi` of the pane's PATH, which may have one although ours has none.
  const installed = entries.filter(({ executable }) => findProgram(executableFor(settings, executable), env));
  const [strongest, ...others] = installed.length > 0 ? installed : entries;
  if (strongest) return [strongest, ...others];

  throw new Refusal("no-agent", `No enabled entry of ${PORTFOLIO_FILE} runs Pi.`, {
    hint: `Add { id: pi, executable: pi } to ${desk.path(PORTFOLIO_FILE)}, or start another agent with deskmoot seat launch.`,
  });
}

/** Copies the transcript that is about to be adopted, and says so in the words of a receipt. */
function backUp(
  desk: Store,
  { source, authorization }: NonNullable<Origin["adoption"]>,
): LaunchReceipt["relocation"] {
  const { bytes } = readTranscript(source.pi_session_path);
  const backup_sha256 = createHash("sha256").update(bytes).digest("hex");
  const name = requireName("backup", `${source.pi_session}-${backup_sha256.slice(0, 16)}.jsonl`);
  const backup = desk.path(RECEIPTS, "backups", name);

  // A transcript holds all that its agent read, secrets too, so it stays out of the Desk's history.
  createWhole(desk.path(RECEIPTS, "backups", ".gitignore"), "*\n");
  createWhole(backup, bytes, 0o600);
  return {
    source_herdr_session: source.herdr_session,
    source_pane: source.pane,
    authorization,
    backup,
    backup_sha256,
  };
}
