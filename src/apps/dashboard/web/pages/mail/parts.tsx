import "./mail.css";
import { type ComponentChildren, Fragment } from "preact";
import type { Concern } from "../../../../../features/status/attention.ts";
import type { ShownMessage } from "../../../api/threads.ts";
import { CommandBox, Hint } from "../../parts/command.tsx";
import { Time } from "../../parts/format.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { linkTo } from "../../parts/url.ts";

interface Props {
  letter: ShownMessage;
  /** Tells one sender's picture from another's. */
  voice?: number;
  badge?: ComponentChildren;
  /** The opening of the message that it answers. */
  answers?: string;
  children?: ComponentChildren;
}

const VOICES = ["accent", "busy", "good", "warn"];

export function MessageCard({ letter, voice = 0, badge, answers, children }: Props) {
  const { from, to, kind, created_at, body, rest } = letter;

  return (
    <li class={`letter letter-${kind}`}>
      <span class={`letter-avatar tone-${VOICES[voice % VOICES.length] ?? "idle"}`} aria-hidden="true">
        {initialsOf(from)}
      </span>
      <article class="card stack">
        <header class="row">
          <strong>
            <SeatLinks addresses={[from]} />
          </strong>
          <span class="muted">to {to === "all" ? "all" : to.join(", ")}</span>
          {badge}
          <span class="letter-time muted small">
            <Time at={created_at} />
          </span>
        </header>
        {answers && <p class="letter-quote muted small">In reply to: {answers}</p>}
        {body.trim() && <Markdown text={body} />}
        {rest && (
          <>
            <p class="muted small">This message is cut short. To read all of it:</p>
            <CommandBox command={rest} />
          </>
        )}
        {children}
      </article>
    </li>
  );
}

/** `driver.cart@shop` gives `dc`. */
function initialsOf(address: string): string {
  return address
    .split(/[.@]/, 2)
    .map(([letter]) => letter)
    .join("");
}

export function Concerns({ concerns }: { concerns: Concern[] }) {
  return (
    <ul class="card plain-list divided">
      {concerns.map(({ kind, subject, title, reason, next }) => (
        <li key={`${kind} ${subject}`} class="stack">
          <div class="row">
            <StateBadge state={kind} />
            <strong>{title ?? subject}</strong>
          </div>
          {reason && <p class="muted">{reason}</p>}
          <Hint text={next} />
        </li>
      ))}
    </ul>
  );
}

export function SeatLinks({ addresses }: { addresses: string[] }) {
  return (
    <span class="seat-links">
      {addresses.map((address, index) => (
        <Fragment key={address}>
          {index > 0 && ", "}
          <a href={linkTo.seat(address)}>{address}</a>
        </Fragment>
      ))}
    </span>
  );
}
