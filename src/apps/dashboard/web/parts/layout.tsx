import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { setTitle } from "../title.ts";
import { formatCount } from "./format.tsx";
import { linkBackTo } from "./scroll.ts";

interface SectionProps {
  title: string;
  count?: number;
  /** At the right of the heading. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, count, aside, children }: SectionProps) {
  return (
    <section class="stack">
      <div class="section-head">
        <h2>{title}</h2>
        {count !== undefined && <span class="count">{formatCount(count)}</span>}
        {aside && <div class="section-aside">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

interface PageHeaderProps {
  title: string;
  /** Beside the title. */
  badge?: ComponentChildren;
  /** Under the title. */
  summary?: ComponentChildren;
  back?: { href: string; label: string };
  /** At the right. */
  children?: ComponentChildren;
}

/** Every page has one. It names the browser's tab too. */
export function PageHeader({ title, badge, summary, back, children }: PageHeaderProps) {
  useLayoutEffect(() => {
    setTitle({ page: title });
  }, [title]);

  return (
    <header class="page-header">
      <div class="page-heading">
        {back && (
          <a class="page-back" {...linkBackTo(back.href)}>
            <ChevronLeft size={14} />
            {back.label}
          </a>
        )}
        <div class="row">
          <h1>{title}</h1>
          {badge}
        </div>
        {summary && <div class="muted">{summary}</div>}
      </div>
      {children && <div class="row">{children}</div>}
    </header>
  );
}

/** Labelled values in a row that wraps. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  const known = Object.entries(facts).filter(([, value]) => value || value === 0);

  return (
    <dl class="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
