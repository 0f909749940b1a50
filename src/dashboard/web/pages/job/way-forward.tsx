import type { ComponentChildren } from "preact";
import { Command } from "../../parts/command.tsx";
import type { Tone } from "../../parts/states.ts";

interface Props {
  title: string;
  tone: Tone;
  /** Commands or sentences. */
  hints: (string | undefined)[];
  children?: ComponentChildren;
}

/** Why work has stopped, and what takes it further. */
export function WayForward({ title, tone, hints, children }: Props) {
  const ways = [...new Set(hints)].filter((hint) => hint !== undefined);

  return (
    <section class={`card padded stack job-way tone-${tone}`}>
      <h2>{title}</h2>
      {children}
      {ways.map((hint) =>
        /^(?:deskmoot|git|npm) /.test(hint) ? (
          <Command key={hint} command={hint} />
        ) : (
          <p key={hint}>{hint}</p>
        ),
      )}
    </section>
  );
}
