import type { Page } from "../../api/query.ts";
import type { ShownSeat, show } from "../../api/seats.ts";
import { useQuery } from "../data.ts";
import { CommandBox } from "../parts/command.tsx";
import { countOf, formatCount, Time } from "../parts/format.tsx";
import { Facts, PageHeader, Section } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { type Column, Pager, Table } from "../parts/table.tsx";
import { linkTo, usePage } from "../parts/url.ts";
import { Concerns, MessageCard, SeatLinks } from "./mail/parts.tsx";

const threadsOf = (address: string): string => `/threads?q=${encodeURIComponent(address)}`;

/** Where the rest of a list that was cut short can be found. */
function Rest({ of: { rows, total }, href }: { of: Page<unknown>; href: string }) {
  return total > rows.length ? <a href={href}>{formatCount(total - rows.length)} more</a> : null;
}

function UnansweredMail({ address, mail, mail_wait }: ShownSeat) {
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
            <MessageCard
              key={message.id}
              thread={thread}
              letter={message}
              badge={<StateBadge state={reply ? "owed" : "unread"} />}
            >
              {reply && <CommandBox command={reply} />}
              <a class="small" href={linkTo.message(thread, message.id)}>
                Open the thread
              </a>
            </MessageCard>
          ))}
        </ol>
      )}
      <Rest of={mail} href={threadsOf(address)} />
    </Section>
  );
}

function AwaitedResults({ address, awaits }: ShownSeat) {
  if (awaits.total === 0) return null;

  return (
    <Section title="Results awaited" count={awaits.total}>
      <ul class="card plain-list divided">
        {awaits.rows.map(({ thread, message, subject, owed_by, created_at }) => (
          <li key={`${message} ${owed_by}`}>
            <a href={linkTo.message(thread, message)}>{subject}</a>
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

function SeatThreads({ address, threads }: ShownSeat) {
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

export default function Seat({ address }: { address: string }) {
  const answer = useQuery<typeof show>("seats/show", { address, page: usePage() });

  return (
    <>
      {!answer.data && <PageHeader title={address} back={{ href: "/seats", label: "Seats" }} />}
      <Loaded answer={answer}>{(shown) => <SeatView {...shown} />}</Loaded>
    </>
  );
}

function SeatView(shown: ShownSeat) {
  const { address, seat, checkpoint, attention, next, owes } = shown;
  const state = seat?.retired ? "retired" : checkpoint?.status;

  return (
    <>
      <PageHeader
        title={address}
        back={{ href: "/seats", label: "Seats" }}
        badge={
          <>
            {state && <StateBadge state={state} />}
            {owes > 0 && <StateBadge state="owed" label={`owes ${countOf(owes, "result")}`} />}
          </>
        }
        summary={seat?.purpose}
      />
      <div class="with-aside">
        <div class="column">
          <SeatCheckpoint {...shown} />
          <Section title="Its next move">
            <div class="card padded stack">
              <p>{next.reason}</p>
              <CommandBox command={next.command} />
            </div>
          </Section>
          {attention.total > 0 && (
            <Section title="Needs attention" count={attention.total}>
              <Concerns concerns={attention.rows} />
              <Rest of={attention} href="/" />
            </Section>
          )}
          <SeatTasks {...shown} />
          <UnansweredMail {...shown} />
          <SeatHandover {...shown} />
        </div>
        <div class="column">
          <SeatFacts {...shown} />
          <AwaitedResults {...shown} />
          <SeatThreads {...shown} />
        </div>
      </div>
    </>
  );
}

function SeatFacts({ seat, activity, unprojected }: ShownSeat) {
  const { runtime, retired } = seat ?? {};
  const pane = runtime?.addresses[runtime.application];
  const paneName = typeof pane === "object" ? `${pane.session} ${pane.pane}` : pane;

  const facts = {
    Role: seat?.role ?? "None on record",
    Agent: runtime?.model ?? seat?.agent,
    Host: runtime ? [runtime.application, paneName].filter(Boolean).join(" ") : "Not attached",
    Wake: runtime && (runtime.wake ?? "host"),
    Activity: activity && (
      <>
        <StateBadge state={activity.state} /> Pi with {activity.model}, process {activity.pid}, heartbeat{" "}
        <Time at={activity.heartbeat_at} />
      </>
    ),
    Branch: seat && <code>{seat.branch}</code>,
    Worktree: seat && <code>{seat.worktree}</code>,
    Retired: retired && (
      <>
        <Time at={retired.completed_at} />: {retired.summary}
      </>
    ),
  };

  return (
    <Section title="Seat and host">
      {unprojected && <p class="notice tone-warn">Unprojected: {unprojected}</p>}
      <div class="card padded">
        <Facts facts={facts} />
      </div>
    </Section>
  );
}

function SeatCheckpoint({ checkpoint }: ShownSeat) {
  return (
    <Section title="Checkpoint" aside={<Time at={checkpoint?.updated_at} />}>
      {checkpoint ? (
        <div class="card padded stack">
          <Markdown text={checkpoint.summary} />
          <Facts facts={{ Next: checkpoint.next_action, See: checkpoint.references?.join(", ") }} />
        </div>
      ) : (
        <p class="muted">
          None yet. Its agent notes where the work stands with <code>deskmoot checkpoint</code>.
        </p>
      )}
    </Section>
  );
}

function SeatHandover({ handover }: ShownSeat) {
  if (!handover) return null;

  return (
    <Section title="Handover" aside={<Time at={handover.recorded_at} />}>
      <pre class="preformatted">{handover.text}</pre>
    </Section>
  );
}

function SeatTasks({ address, tasks: { rows, total, pageSize } }: ShownSeat) {
  const columns: Column<(typeof rows)[number]>[] = [
    {
      heading: "Task",
      cell: ({ project, id, title, assignee }) => (
        <>
          <a href={linkTo.task(project, id)}>{title}</a>
          <p class="muted small">
            {assignee ? (
              <>Held by {assignee === address ? "this seat" : <SeatLinks addresses={[assignee]} />}</>
            ) : (
              "Held by nobody"
            )}
          </p>
        </>
      ),
    },
    {
      heading: "State",
      cell: ({ status, blocker }) => (
        <StateBadge state={blocker && status !== "discarded" ? "blocked" : status} />
      ),
    },
    {
      heading: "Proven",
      wideOnly: true,
      numeric: true,
      cell: ({ proven, criteria }) => `${proven} of ${criteria}`,
    },
  ];

  return (
    <Section title="Tasks" count={total}>
      {total === 0 ? (
        <p class="muted">It has no task, and coordinates none.</p>
      ) : (
        <Table label="Tasks" columns={columns} rows={rows} rowKey={({ project, id }) => `${project}/${id}`} />
      )}
      <Pager total={total} pageSize={pageSize} />
    </Section>
  );
}
