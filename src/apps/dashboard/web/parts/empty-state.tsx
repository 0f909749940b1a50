import { Inbox, type LucideIcon, SearchX } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { CommandBox } from "./command.tsx";
import type { Tone } from "./state-badge.tsx";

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
