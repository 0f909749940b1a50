import { Refusal, UsageError } from "../../../base/refusal.ts";
import { mainSeat, OPERATOR, parseAddress } from "../../../desk/seats/address.ts";

/** One seat, one project's seats or, with neither, all those of the Desk. */
export interface Reach {
  address?: string;
  project?: string;
}

/** The seats that a wake covers, if the actor may wake them. */
export function reachOf(actor: string, { address, scope }: { address?: string; scope?: string }): Reach {
  if ((address === undefined) === (scope === undefined)) {
    throw new UsageError("Name either one seat or a --scope.", { hint: "deskmoot pi wake --help" });
  }

  if (address !== undefined) {
    const { project } = parseAddress(address);
    if (actor === OPERATOR || actor === mainSeat(project)) return { address, project };
    throw notAllowed(`Only ${OPERATOR} or ${mainSeat(project)} can wake ${address}, not ${actor}.`);
  }

  if (scope === "desk") {
    if (actor === OPERATOR) return {};
    throw notAllowed(`Only ${OPERATOR} can wake the whole Desk, not ${actor}.`);
  }

  const { project } = parseAddress(actor);
  if (actor === mainSeat(project)) return { project };
  throw notAllowed(
    `--scope project takes its project from --by main@<project>, which ${actor} is not.`,
    actor === OPERATOR ? `deskmoot pi wake --scope desk --by ${OPERATOR}` : undefined,
  );
}

function notAllowed(message: string, hint = "Ask that seat to run this command."): Refusal {
  return new Refusal("not-allowed", message, { hint });
}
