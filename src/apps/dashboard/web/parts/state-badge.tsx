import { lookOf } from "./states.ts";

/** An icon and a word, so that colour is never the only sign. `label` replaces the word. */
export function StateBadge({ state, label }: { state: string; label?: string }) {
  const { tone, Icon, word } = lookOf(state);

  return (
    <span class={`badge tone-${tone}`}>
      <Icon size={13} strokeWidth={2.25} />
      {label ?? word}
    </span>
  );
}
