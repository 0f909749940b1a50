import "./tasks.css";
import { ListChecks } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import type { Card, ColumnName, TaskBoard } from "../../api/task/board.ts";
import type { board } from "../../api/tasks.ts";
import { useQuery } from "../data.ts";
import { Filters, SearchBox, SelectFilter } from "../parts/filters.tsx";
import { countOf, formatCount, Time } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { EmptyState, Loaded, NoMatch, Unreadable } from "../parts/loaded.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { Pager } from "../parts/table.tsx";
import { linkTo, usePage } from "../parts/url.ts";

const STATES: { value: ColumnName; label: string }[] = [
  { value: "todo", label: "To do" },
  { value: "in_progress", label: "In progress" },
  { value: "review", label: "In review" },
  { value: "done", label: "Done" },
  { value: "closed", label: "Closed" },
];

const CONDITIONS = [
  { value: "ready", label: "Ready to start" },
  { value: "blocked", label: "Blocked" },
  { value: "waiting", label: "Waiting for others" },
  { value: "unassigned", label: "Unassigned" },
];

export default function Tasks() {
  const { q, project, state, only } = useLocation().query;
  const answer = useQuery<typeof board>("tasks/board", { q, project, state, only, page: usePage() });
  const { total = 0, projects = [], faults = [] } = answer.data ?? {};

  return (
    <>
      <PageHeader
        title="Tasks"
        summary={
          total > 0
            ? `${countOf(total, "task")} in ${countOf(projects.length, "project")}`
            : "What is owed, by state"
        }
      />
      <Filters>
        <SearchBox label="Search title, id or assignee" />
        <SelectFilter name="project" label="Project" all="All projects" options={projects} />
        <SelectFilter name="state" label="State" all="All states" options={STATES} />
        <SelectFilter name="only" label="Condition" all="Any condition" options={CONDITIONS} />
      </Filters>
      <Unreadable faults={faults} />
      <Loaded answer={answer}>{(data) => <Columns {...data} />}</Loaded>
    </>
  );
}

function Columns({ columns, total }: TaskBoard) {
  if (total === 0) {
    return (
      <EmptyState title="No tasks yet" icon={ListChecks} command='deskmoot run "<goal>"'>
        A run makes a task, and takes it through checks and a review.
      </EmptyState>
    );
  }
  if (columns.every((column) => column.total === 0)) return <NoMatch noun="task" />;

  const isAlone = columns.length === 1;
  return (
    <div class="task-board">
      {columns
        .filter((column) => column.name !== "closed" || column.total > 0)
        .map(({ name, total, rows: cards, pageSize }) => (
          <section key={name} class="stack" aria-label={STATES.find(({ value }) => value === name)?.label}>
            <h2>
              <StateBadge state={name} />
              <span class="count">{formatCount(total)}</span>
            </h2>
            {total === 0 ? (
              <p class="task-board-none muted small">None</p>
            ) : (
              <ul class="plain-list task-cards">
                {cards.map((card) => (
                  <li key={`${card.project}/${card.id}`}>
                    <TaskCard {...card} />
                  </li>
                ))}
              </ul>
            )}
            {isAlone && <Pager total={total} pageSize={pageSize} />}
            {!isAlone && total > cards.length && (
              <a class="button" href={columnUrl(name)}>
                Show all {formatCount(total)}
              </a>
            )}
          </section>
        ))}
    </div>
  );
}

function columnUrl(name: ColumnName): string {
  const filters = new URLSearchParams(location.search);
  filters.set("state", name);
  return `/tasks?${filters}`;
}

function TaskCard({
  project,
  id,
  title,
  status,
  assignee,
  proven,
  criteria,
  waiting,
  blocker,
  run,
  landed_at,
}: Card) {
  const isClosed = !STATES.some(({ value }) => value === status);
  const showsRun = run && run !== "done" && run !== "merged";

  return (
    <a class="card task-card" href={linkTo.task(project, id)}>
      <code class="task-card-name muted">
        {project}/{id}
      </code>
      <h3>{title}</h3>
      {blocker && <p class="muted small">{blocker}</p>}
      {waiting.length > 0 && <p class="muted small">Waits for {waiting.join(", ")}</p>}
      {assignee && (
        <span class="task-card-name muted small" title={assignee}>
          {assignee}
        </span>
      )}
      <div class="row muted small">
        {isClosed && <StateBadge state={status} />}
        {showsRun && <StateBadge state={run} />}
        {blocker && !showsRun && <StateBadge state="blocked" />}
        {waiting.length > 0 && <StateBadge state="waiting" />}
        {landed_at && (
          <>
            <StateBadge state="landed" />
            <Time at={landed_at} />
          </>
        )}
        <span class="task-card-proof">
          <ListChecks size={13} />
          {proven}/{criteria} proven
        </span>
      </div>
    </a>
  );
}
