import type { ComponentChildren } from "preact";
import { linkTo } from "../../links.ts";
import { Hint } from "../../parts/hint.tsx";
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
      {ways.map((hint) => (
        <Way key={hint} hint={hint} />
      ))}
    </section>
  );
}

/** What the terminal is told to show is a page here. */
function Way({ hint }: { hint: string }) {
  const job = /^deskmoot job (?:show|logs) (\S+)$/.exec(hint)?.[1];
  return job ? <a href={linkTo.job(job)}>See the job {job}</a> : <Hint text={hint} />;
}
