import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";

interface Props {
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
export function PageHeader({ title, badge, summary, back, children }: Props) {
  useLayoutEffect(() => {
    document.title = `${title} · Deskmoot`;
  }, [title]);

  return (
    <header class="page-header">
      <div class="page-heading">
        {back && (
          <a class="page-back" href={back.href}>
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
