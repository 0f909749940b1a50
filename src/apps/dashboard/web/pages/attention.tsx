import "./attention.css";
import { CircleCheck } from "lucide-preact";
import type { overview } from "../../api/attention.ts";
import { useQuery } from "../data.ts";
import { EmptyState, NoMatch } from "../parts/empty-state.tsx";
import { Filters, SearchBox } from "../parts/filters.tsx";
import { plural } from "../parts/format.ts";
import { Loaded } from "../parts/loaded.tsx";
import { PageHeader } from "../parts/page-header.tsx";
import { Pager } from "../parts/pager.tsx";
import { usePage, useParam } from "../parts/url-state.ts";
import { Activity } from "./attention/activity.tsx";
import { ConcernRow } from "./attention/concern-row.tsx";
import { GroupTiles } from "./attention/group-tiles.tsx";
import type { Overview } from "./attention/overview.ts";

export default function Attention() {
  const [group] = useParam("group");
  const [q] = useParam("q");
  const page = usePage();
  const answer = useQuery<typeof overview>("attention/overview", { group, q, page: page > 1 && page });

  return (
    <>
      <PageHeader title="Attention" summary={answer.data && summaryOf(answer.data)}>
        <Filters>
          <SearchBox label="Search what needs you" />
        </Filters>
      </PageHeader>
      <Loaded answer={answer}>
        {(data) => (isUnused(data) ? <FirstSteps /> : <Board overview={data} />)}
      </Loaded>
    </>
  );
}

function summaryOf({ concerns, running }: Overview): string {
  const needs =
    concerns === 0
      ? "Nothing needs you"
      : `${plural(concerns, "thing")} need${concerns === 1 ? "s" : ""} you`;
  return running.total === 0 ? `${needs}.` : `${needs}, with ${plural(running.total, "run")} under way.`;
}

function isUnused({ concerns, counts }: Overview): boolean {
  return concerns + counts.runs + Object.keys(counts.tasks).length === 0;
}

function FirstSteps() {
  return (
    <EmptyState title="Nothing here yet" command='deskmoot run "Fix the retry bug" --check "npm test"'>
      Give an agent a goal in any Git repository. Its progress, its questions and its branch show here as they
      come.
    </EmptyState>
  );
}

function Board({ overview }: { overview: Overview }) {
  return (
    <>
      {overview.concerns > 0 && <GroupTiles groups={overview.groups} />}
      <div class="with-aside">
        <section class="stack" aria-label="Needs you">
          <Concerns overview={overview} />
          <Pager {...overview} />
        </section>
        <Activity overview={overview} />
      </div>
    </>
  );
}

function Concerns({ overview: { concerns, rows, total } }: { overview: Overview }) {
  if (concerns === 0) {
    return (
      <EmptyState title="All clear" icon={CircleCheck} tone="good">
        Questions, failures and branches that are ready to land will show here.
      </EmptyState>
    );
  }
  if (total === 0) return <NoMatch noun="concern" />;

  return (
    <ul class="card plain-list divided">
      {rows.map((concern) => (
        <ConcernRow key={`${concern.subject} ${concern.next}`} concern={concern} />
      ))}
    </ul>
  );
}
