import type { Page } from "../../../api/paging.ts";
import type { ShownSeat } from "../../../api/seats.ts";
import { linkTo } from "../../links.ts";
import { Command } from "../../parts/command.tsx";
import { formatCount } from "../../parts/format.ts";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { Time } from "../../parts/time.tsx";
import { Letter } from "../mail/letter.tsx";

const threadsOf = (address: string): string => `/threads?q=${encodeURIComponent(address)}`;

/** Where the rest of a list that was cut short can be found. */
export function Rest({ of: { rows, total }, href }: { of: Page<unknown>; href: string }) {
  return total > rows.length ? <a href={href}>{formatCount(total - rows.length)} more</a> : null;
}

export function UnansweredMail({ address, mail, mail_wait }: ShownSeat) {
  return (
    <Section
      title="Unanswered mail"
      count={mail.total}
      aside={mail.total > 0 && "Looking here marks nothing as read"}
    >
      {mail_wait && <p class="notice tone-warn">{mail_wait}</p>}
      {mail.total === 0 ? (
        <p class="muted">It has read all of its mail, and owes no result.</p>
      ) : (
        <ol class="plain-list stack" aria-label="Unanswered mail">
          {mail.rows.map(({ thread, message, reply }) => (
            <Letter
              key={message.id}
              letter={message}
              badge={<StateBadge state={reply ? "owed" : "unread"} />}
            >
              {reply && <Command command={reply} />}
              <a class="small" href={linkTo.thread(thread)}>
                Open the thread
              </a>
            </Letter>
          ))}
        </ol>
      )}
      <Rest of={mail} href={threadsOf(address)} />
    </Section>
  );
}

export function AwaitedResults({ address, awaits }: ShownSeat) {
  if (awaits.total === 0) return null;

  return (
    <Section title="Results awaited" count={awaits.total}>
      <ul class="card plain-list divided">
        {awaits.rows.map(({ thread, message, subject, owed_by, created_at }) => (
          <li key={`${message} ${owed_by}`}>
            <a href={linkTo.thread(thread)}>{subject}</a>
            <div class="muted small">
              From {owed_by}, asked <Time at={created_at} />
            </div>
          </li>
        ))}
      </ul>
      <Rest of={awaits} href={`${threadsOf(address)}&state=owed`} />
    </Section>
  );
}

export function SeatThreads({ address, threads }: ShownSeat) {
  if (threads.total === 0) return null;

  return (
    <Section title="Threads" count={threads.total}>
      <ul class="card plain-list divided">
        {threads.rows.map(({ id, subject, state }) => (
          <li key={id} class="row">
            <a href={linkTo.thread(id)}>{subject}</a>
            <StateBadge state={state} />
          </li>
        ))}
      </ul>
      <Rest of={threads} href={threadsOf(address)} />
    </Section>
  );
}
