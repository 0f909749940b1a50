import type { ShownSeat, show } from "../../api/seats.ts";
import { useQuery } from "../data.ts";
import { Command } from "../parts/command.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { PageHeader } from "../parts/page-header.tsx";
import { Section } from "../parts/section.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { usePage } from "../parts/url-state.ts";
import { Concerns } from "./mail/concerns.tsx";
import { AwaitedResults, Rest, SeatThreads, UnansweredMail } from "./seat/mail.tsx";
import { SeatCheckpoint, SeatFacts, SeatHandover } from "./seat/record.tsx";
import { SeatTasks } from "./seat/tasks.tsx";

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
  const { address, seat, checkpoint, attention, next } = shown;
  const state = seat?.retired ? "retired" : checkpoint?.status;

  return (
    <>
      <PageHeader
        title={address}
        back={{ href: "/seats", label: "Seats" }}
        badge={state && <StateBadge state={state} />}
        summary={seat?.purpose}
      />
      <div class="with-aside">
        <div class="column">
          <Section title="Its next move">
            <div class="card padded stack">
              <p>{next.reason}</p>
              <Command command={next.command} />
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
          <SeatCheckpoint {...shown} />
          <SeatFacts {...shown} />
          <AwaitedResults {...shown} />
          <SeatThreads {...shown} />
        </div>
      </div>
    </>
  );
}
