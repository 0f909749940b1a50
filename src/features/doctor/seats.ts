import { followAliases, OPERATOR, parseAddress } from "../../desk/seats/address.ts";
import { misplacement } from "../../desk/seats/roles.ts";
import { readSettings, SETTINGS_FILE } from "../../desk/settings.ts";
import { faultsOf, spared } from "../status/unreadable.ts";
import { type Finding, fault, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

export function examinePlacement({ desk, projects, seats }: Survey): Finding[] {
  const byName = new Map(projects.rows.map((project) => [project.project, project]));
  return seats.rows.flatMap((seat) => {
    const project = byName.get(seat.project);
    const reason = project && misplacement(project, seat);
    if (!reason) return [];

    const remedy = `Correct its seat.yaml under ${desk.path("work", seat.project, "seats")}, or the project's roles.`;
    return warning(`${seat.address} is unprojected: ${reason}.`, remedy);
  });
}

export function examineAliases({ desk, seats }: Survey): Finding[] {
  // Settings that cannot be read are reported with the other records.
  const aliases = spared([], SETTINGS_FILE, () => readSettings(desk))?.aliases ?? {};
  const known = new Set([OPERATOR, ...seats.rows.map(({ address }) => address)]);
  const remedy = `Correct the aliases in ${desk.path(SETTINGS_FILE)}.`;

  return Object.keys(aliases).flatMap((alias) => {
    const [flaw] = faultsOf(SETTINGS_FILE, () => parseAddress(followAliases(aliases, alias)));
    if (flaw) return fault(`The alias ${alias} leads nowhere. ${flaw.message}`, remedy);

    const target = followAliases(aliases, alias);
    return known.has(target)
      ? []
      : warning(`The alias ${alias} leads to ${target}, which is no seat.`, remedy);
  });
}
