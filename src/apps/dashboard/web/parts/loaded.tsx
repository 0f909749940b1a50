import { Inbox, type LucideIcon, SearchX, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Fault } from "../../../../features/status/attention.ts";
import type { QueryState } from "../data.ts";
import type { QueryError } from "../request.ts";
import { CommandBox } from "./command.tsx";
import { countOf } from "./format.tsx";
import type { Tone } from "./state-badge.tsx";

interface Props<Data> {
  answer: QueryState<Data>;
  children(data: Data): ComponentChildren;
}

/** `<Loaded answer={answer}>{(data) => …}</Loaded>`, with the wait and the refusal shown alike everywhere. */
export function Loaded<Data>({ answer: { data, error }, children }: Props<Data>) {
  if (data !== undefined) return <>{children(data)}</>;
  return error ? <Refused error={error} /> : <Loading />;
}

export function Loading() {
  return (
    <p class="loading" role="status" aria-busy="true">
      Loading…
    </p>
  );
}

function Refused({ error: { status, message, hint } }: { error: QueryError }) {
  const command = hint?.startsWith("deskmoot ") ? hint : undefined;

  return (
    <EmptyState
      title={status === 404 ? "Not found" : "This cannot be shown"}
      icon={TriangleAlert}
      tone="warn"
      command={command}
    >
      <p role="alert">
        {message} {!command && hint}
      </p>
    </EmptyState>
  );
}

/** Says that files were left out of what the page shows. */
export function Unreadable({ faults }: { faults: Fault[] }) {
  const [first] = faults;
  if (!first) return null;

  const others = faults.length > 1 ? ` and ${countOf(faults.length - 1, "more file")}` : "";
  return (
    <p class="notice tone-warn">
      <code>{first.file}</code>
      {others} cannot be read, so something may be missing here. <code>deskmoot doctor</code> says why.
    </p>
  );
}

interface EmptyStateProps {
  title: string;
  /** What would put something here. */
  command?: string;
  icon?: LucideIcon;
  tone?: Tone;
  children?: ComponentChildren;
}

export function EmptyState({ title, command, icon: Icon = Inbox, tone = "idle", children }: EmptyStateProps) {
  return (
    <div class={`empty tone-${tone}`}>
      <Icon size={22} />
      <h2>{title}</h2>
      {children && <div class="empty-text">{children}</div>}
      {command && <CommandBox command={command} />}
    </div>
  );
}

export function NoMatch({ noun }: { noun: string }) {
  return (
    <EmptyState title={`No ${noun} matches`} icon={SearchX}>
      <a href={location.pathname}>Clear the search and filters</a>
    </EmptyState>
  );
}
