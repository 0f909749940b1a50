import { basename } from "node:path";
import { findProgram } from "../../../agents/installed.ts";
import { findPortfolio, PORTFOLIO_FILE, type PortfolioEntry } from "../../../desk/portfolio.ts";
import { Refusal } from "../../../store/refusal.ts";
import type { Store } from "../../../store/store.ts";
import type { Receipt } from "../receipt.ts";

interface ModelSelection {
  candidate: PortfolioEntry;
  selection: Receipt["selection"];
}

export function chooseModel(desk: Store, env: NodeJS.ProcessEnv): ModelSelection {
  const entries = (findPortfolio(desk)?.models ?? []).filter(
    ({ enabled, runtime, executable }) =>
      enabled !== false && (runtime ?? basename(executable).toLowerCase()) === "pi",
  );
  // Herdr starts the `pi` of the pane's PATH, which may have one although ours has none.
  const candidate = entries.find(({ executable }) => findProgram(executable, env)) ?? entries[0];
  if (candidate)
    return { candidate, selection: { result: "fallback", reason: "the strongest available Pi entry" } };

  throw new Refusal("no-agent", `No enabled entry of ${PORTFOLIO_FILE} runs Pi.`, {
    hint: `Add { id: pi, executable: pi } to ${desk.path(PORTFOLIO_FILE)}, or start another agent with deskmoot seat launch.`,
  });
}
