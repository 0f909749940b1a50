import type { ComponentChildren } from "preact";
import { formatCount } from "./format.ts";

interface Props {
  title: string;
  count?: number;
  /** At the right of the heading. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, count, aside, children }: Props) {
  return (
    <section class="stack">
      <div class="section-head">
        <h2>{title}</h2>
        {count !== undefined && <span class="count">{formatCount(count)}</span>}
        {aside && <div class="section-aside">{aside}</div>}
      </div>
      {children}
    </section>
  );
}
