import { linkTo } from "../../links.ts";
import { Command } from "../../parts/command.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { lookOf } from "../../parts/states.ts";
import { Time } from "../../parts/time.tsx";
import { Usage } from "../../parts/usage.tsx";
import { waysOn } from "../../parts/ways-on.ts";
import { withCode } from "../../parts/with-code.tsx";
import type { Concern } from "./overview.ts";

export function ConcernRow({ concern }: { concern: Concern }) {
  const { kind, subject, title, reason, next, since, usage, workflow, run } = concern;
  const href = linkOf(concern);
  const name = title ?? subject;

  return (
    <li class={`attention-concern tone-${lookOf(kind).tone}`}>
      <div class="attention-concern-head">
        <StateBadge state={kind} />
        <h2>{href ? <a href={href}>{name}</a> : name}</h2>
        <div class="attention-details">
          {title && subject.includes("/") && <span title={subject}>{subject.split("/")[0]}</span>}
          {workflow && workflow !== title && <a href={linkTo.workflow(workflow)}>{workflow}</a>}
          {run && <a href={linkTo.job(run)}>{run}</a>}
          {usage?.cost_usd !== undefined && <Usage usage={usage} only="cost" />}
          <Time at={since} />
        </div>
      </div>

      {reason && (
        <p class={kind === "paused" ? "attention-reason attention-question" : "attention-reason"}>
          {withCode(reason)}
        </p>
      )}

      {waysOn(next).map(({ words, command }) => (
        <div key={`${words} ${command}`} class="attention-way">
          {words && <p class="muted small">{words}</p>}
          {command && <Command command={command} />}
        </div>
      ))}
    </li>
  );
}

function linkOf({ kind, subject, run, thread }: Concern): string | undefined {
  if (kind === "unreadable" || kind === "conflict") return undefined;
  if (kind === "owed") return thread && linkTo.thread(thread);
  if (kind === "stale" || kind === "mail-waiting") return linkTo.seat(subject);
  return subject === run ? linkTo.job(subject) : linkTo.taskNamed(subject);
}
