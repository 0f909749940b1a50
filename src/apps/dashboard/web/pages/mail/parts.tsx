import "./mail.css";
import { type ComponentChildren, Fragment } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Concern } from "../../../../../features/status/attention.ts";
import type { ShownMessage } from "../../../api/threads.ts";
import { CommandBox, Hint } from "../../parts/command.tsx";
import { Time } from "../../parts/format.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { linkTo } from "../../parts/url.ts";

interface Props {
  thread: string;
  letter: ShownMessage;
  /** A link led to it, so it is marked and brought into view. */
  isWanted?: boolean;
  /** Tells one sender's picture from another's. */
  voice?: number;
  badge?: ComponentChildren;
  /** The opening of the message that it answers. */
  answers?: string;
  children?: ComponentChildren;
}

const VOICES = ["accent", "busy", "good", "warn"];

export function MessageCard({ thread, letter, isWanted, voice = 0, badge, answers, children }: Props) {
  const { id, from, to, kind, in_reply_to, created_at, body, rest } = letter;
  const card = useRef<HTMLLIElement>(null);

  useEffect(() => {
    if (!isWanted) return;
    card.current?.scrollIntoView();
    card.current?.focus({ preventScroll: true });
  }, [isWanted]);

  return (
    <li ref={card} class={`letter letter-${kind}`} tabIndex={-1} aria-current={isWanted || undefined}>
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
          <a class="letter-time muted small" href={linkTo.message(thread, id)}>
            <Time at={created_at} />
          </a>
        </header>
        {answers && in_reply_to && (
          <a class="letter-quote muted small" href={linkTo.message(thread, in_reply_to)}>
            In reply to: <bdi>{answers}</bdi>
          </a>
        )}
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
