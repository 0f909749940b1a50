import type { OutputOf } from "../../api/query.ts";
import type { show } from "../../api/threads.ts";
import { Decide } from "../actions/decide.tsx";
import { PostForm } from "../actions/post.tsx";
import { useQuery } from "../data.ts";
import { Filters, SearchBox } from "../parts/filters.tsx";
import { countOf, formatCount, Time } from "../parts/format.tsx";
import { PageHeader, Section } from "../parts/layout.tsx";
import { EmptyState, Loaded, NoMatch } from "../parts/loaded.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { RangePager } from "../parts/table.tsx";
import { linkTo, useParam } from "../parts/url.ts";
import { Concerns, MessageCard, SeatLinks } from "./mail/parts.tsx";

type Shown = OutputOf<typeof show>;

const BACK = { href: "/threads", label: "Threads" };

export default function Thread({ id }: { id: string }) {
  const [q] = useParam("q");
  const [start] = useParam("start");
  const [message] = useParam("message");
  const answer = useQuery<typeof show>("threads/show", { id, q, start, message });

  return (
    <>
      {!answer.data && <PageHeader title={id} back={BACK} />}
      <Loaded answer={answer}>
        {(shown) => (
          <>
            <PageHeader
              title={shown.thread.subject}
              back={BACK}
              badge={<StateBadge state={shown.thread.state} />}
              summary={
                <>
                  {countOf(shown.count, "message")} · <code>{shown.thread.id}</code>
                </>
              }
            />
            <div class="with-aside">
              <Conversation {...shown} />
              <About {...shown} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Conversation({ thread, count, messages, unreadable }: Shown) {
  const { rows, first, total, pageSize } = messages;
  const [, setStart] = useParam("start");
  const [wanted] = useParam("message");
  const last = first + rows.length - 1;

  return (
    <div class="column">
      {unreadable.length > 0 && <Concerns concerns={unreadable} />}
      {count === 0 ? (
        <EmptyState
          title="No messages yet"
          command={`deskmoot post ${thread.id} --from <seat> --body '<text>'`}
        />
      ) : (
        <div class="stack">
          <Filters>
            <SearchBox label="Search messages" />
          </Filters>
          {total === 0 && <NoMatch noun="message" />}
          {total > pageSize && (
            <p class="muted small">
              Messages {formatCount(first)}–{formatCount(last)} of {formatCount(total)}, from old to new.
            </p>
          )}
          <ol class="plain-list stack" aria-label="Messages">
            {rows.map((message) => (
              <MessageCard
                key={message.id}
                thread={thread.id}
                letter={message}
                isWanted={message.id === wanted}
                voice={thread.participants.indexOf(message.from)}
                answers={message.answers}
                badge={<Standing {...message} />}
              />
            ))}
          </ol>
          {total > rows.length && (
            <RangePager
              first={first}
              last={last}
              total={total}
              onPrevious={() => setStart(String(Math.max(1, first - pageSize)))}
              onNext={() => setStart(String(last + 1))}
            />
          )}
        </div>
      )}
      {thread.state === "open" && <PostForm {...thread} />}
    </div>
  );
}

function Standing({ kind, expects_result, owed_by }: Shown["messages"]["rows"][number]) {
  if (owed_by.length > 0) return <StateBadge state="owed" />;
  if (kind !== "message") return <StateBadge state={kind === "result" ? "done" : kind} label={kind} />;
  return expects_result ? <StateBadge state="done" label="answered" /> : null;
}

function About({ thread: { id, participants, task, summary }, debts }: Shown) {
  return (
    <div class="column">
      <Section title="Results owed" count={debts.length}>
        {debts.length === 0 ? (
          <p class="muted">Nobody owes a result here.</p>
        ) : (
          <ul class="card plain-list divided" aria-label="Results owed">
            {debts.map(({ message, owed_by, from, asks, created_at }) => (
              <li key={`${message} ${owed_by}`} class="stack">
                <p>
                  <SeatLinks addresses={[owed_by]} /> owes {from}, who asked <Time at={created_at} />
                </p>
                <a class="letter-quote small" href={linkTo.message(id, message)}>
                  {asks ?? message}
                </a>
                <Decide subject={{ message, from: owed_by }} />
              </li>
            ))}
          </ul>
        )}
      </Section>
      {summary && (
        <Section title="Summary">
          <Markdown text={summary} />
        </Section>
      )}
      <Section title="Participants" count={participants.length}>
        <SeatLinks addresses={participants} />
      </Section>
      {task && (
        <Section title="Task">
          <a href={linkTo.taskNamed(task)}>{task}</a>
        </Section>
      )}
    </div>
  );
}
