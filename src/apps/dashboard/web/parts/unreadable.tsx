import type { Fault } from "../../../../features/status/unreadable.ts";
import { plural } from "./format.ts";

/** Says that files were left out of what the page shows. */
export function Unreadable({ faults }: { faults: Fault[] }) {
  const [first] = faults;
  if (!first) return null;

  const others = faults.length > 1 ? ` and ${plural(faults.length - 1, "more file")}` : "";
  return (
    <p class="notice tone-warn">
      <code>{first.file}</code>
      {others} cannot be read, so something may be missing here. <code>deskmoot doctor</code> says why.
    </p>
  );
}
