import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { type ComponentType, options, type VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { now } from "../../../base/names.ts";
import { maskData } from "../../../base/secrets/mask.ts";
import type { Context } from "../../../engine/context.ts";
import { loadActions } from "../../../engine/registry.ts";
import { missionLog } from "../api/workflow/mission-log.ts";
import { readAssets } from "../server/assets.ts";
import { keepTextInert } from "../web/inert.ts";
import { MissionLogView } from "../web/pages/workflow/mission-log.tsx";
import { CommandBox } from "../web/parts/command.tsx";
import { Time } from "../web/parts/format.tsx";
import { Markdown } from "../web/parts/markdown.tsx";
import { markdownHtml } from "../web/parts/markdown-html.ts";
import { readTaskReport, TaskReport } from "./task-report.tsx";

/** What stands in for each part that needs a script. */
const STAND_INS = new Map<unknown, unknown>([
  [CommandBox, StillCommand],
  [Markdown, StillMarkdown],
  [Time, StillTime],
]);

/** Renders the dashboard's own components for a file, which has no script to run and no server to link to. */
function renderStill(page: () => VNode): string {
  const before = options.vnode;
  options.vnode = (vnode) => {
    makeStill(vnode);
    before?.(vnode);
  };
  keepTextInert();

  try {
    return renderToString(page());
  } finally {
    options.vnode = before;
  }
}

function makeStill(vnode: VNode): void {
  const props = vnode.props as { href?: string; open?: boolean };

  if (STAND_INS.has(vnode.type)) vnode.type = STAND_INS.get(vnode.type) as ComponentType;
  // What is folded away would not be printed.
  if (vnode.type === "details") props.open = true;
  if (vnode.type === "a" && !props.href?.startsWith("https://")) {
    vnode.type = "span";
    props.href = undefined;
  }
}

function StillCommand({ command }: { command: string }) {
  return (
    <div class="command">
      <code>{command}</code>
    </div>
  );
}

function StillMarkdown({ text }: { text: string }) {
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: markdownHtml(text) }} />;
}

/** `5m ago` would be wrong by the time that anyone reads it. */
function StillTime({ at }: { at: string | null | undefined }) {
  if (!at) return null;

  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return <span>{at}</span>;
  return <time dateTime={at}>{`${date.toISOString().slice(0, 16).replace("T", " ")} UTC`}</time>;
}

/** How every report begins, and so how an earlier one is known. */
export const REPORT_OPENING = "<!doctype html><!-- deskmoot report -->";

/** One HTML file that needs nothing else. Its policy allows its own stylesheet and no more. */
function reportDocument(title: string, body: () => VNode): string {
  const styles = dashboardStyles();
  const hash = createHash("sha256").update(styles).digest("base64");
  const policy = `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`;

  const html = renderStill(() => (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={policy} />
        <meta http-equiv="x-dns-prefetch-control" content="off" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Deskmoot`}</title>
        <style dangerouslySetInnerHTML={{ __html: styles }} />
      </head>
      <body class="report">
        <main>{body()}</main>
        <footer class="muted small">
          Exported by Deskmoot, <Time at={now()} />
        </footer>
      </body>
    </html>
  ));
  return `${REPORT_OPENING}${html}\n`;
}

/** The build puts the rules of all pages, and those of report.css, into one file. */
function dashboardStyles(): string {
  const sheets = [...readAssets()].filter(([name]) => name.endsWith(".css"));
  return sheets.map(([, gzipped]) => gunzipSync(gzipped).toString()).join("");
}

export type ReportSubject = { label: string } | { project: string; id: string };

export async function renderReport(context: Context, subject: ReportSubject): Promise<string> {
  const desk = await context.desk({ orEmpty: "label" in subject });
  const scope = { context, desk, actions: await loadActions(context.registry) };

  if ("label" in subject) {
    const log = maskData(await missionLog(subject.label, scope));
    return reportDocument(log.label, () => <MissionLogView log={log} />);
  }

  const content = maskData(await readTaskReport(subject, scope));
  return reportDocument(content.detail.task.title, () => <TaskReport {...content} />);
}
