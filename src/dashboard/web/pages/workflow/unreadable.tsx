import type { MissionLog } from "../../../api/workflow/mission-log.ts";

export function Unreadable({ faults }: Pick<MissionLog, "faults">) {
  const [first] = faults;
  if (!first) return null;

  const others = faults.length > 1 ? ` and ${faults.length - 1} more` : "";
  return (
    <p class="notice tone-warn">
      <code>{first.file}</code>
      {others} cannot be read, so something may be missing here. <code>deskmoot doctor</code> says why.
    </p>
  );
}
