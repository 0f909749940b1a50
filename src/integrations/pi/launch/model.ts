import { basename } from "node:path";
import { findProgram } from "../../../base/paths.ts";
import { Refusal } from "../../../base/refusal.ts";
import { PORTFOLIO_FILE, type PortfolioEntry } from "../../../desk/portfolio.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { executableFor, readSettings } from "../../../desk/settings.ts";
import type { Store } from "../../../store/store.ts";
import type { LaunchReceipt } from "../receipt.ts";

/** Picks one of the portfolio ids, which come strongest first, for a seat and its tasks. */
export type ModelChooser = (
  ids: string[],
  seat: Seat,
  tasks: string[],
) => Promise<{ id: string; selection: LaunchReceipt["selection"] }>;

/** Those of the Desk's agents that can run Pi, strongest first. */
export function piEntries(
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
