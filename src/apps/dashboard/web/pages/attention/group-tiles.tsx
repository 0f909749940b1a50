import type { Group } from "../../../api/attention.ts";
import { formatCount } from "../../parts/format.ts";
import { lookOf } from "../../parts/states.ts";
import { useParam } from "../../parts/url-state.ts";
import type { Overview } from "./overview.ts";

const TILES: Record<Group, { label: string; state: string }> = {
  paused: { label: "Paused", state: "paused" },
  failed: { label: "Failed", state: "failed" },
  ready: { label: "To land or judge", state: "ready" },
  blocked: { label: "Blocked or stale", state: "blocked" },
  mail: { label: "Unanswered", state: "owed" },
  other: { label: "Other", state: "waiting" },
};

/** The counts, each of which filters the list. */
export function GroupTiles({ groups }: Pick<Overview, "groups">) {
  const [chosen, choose] = useParam("group");

  return (
    <div class="attention-tiles">
      {groups.map(({ name, count }) => {
        const { tone, Icon } = lookOf(TILES[name].state);
        return (
          <button
            key={name}
            type="button"
            class={`card tone-${count > 0 ? tone : "idle"}`}
            aria-pressed={name === chosen}
            onClick={() => choose(name === chosen ? "" : name)}
          >
            <span class="attention-tile-label">{TILES[name].label}</span>
            <strong class={count > 0 ? "" : "muted"}>{formatCount(count)}</strong>
            <Icon size={16} />
          </button>
        );
      })}
    </div>
  );
}
