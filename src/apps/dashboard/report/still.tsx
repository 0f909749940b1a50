import { type ComponentType, options, type VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { keepTextInert } from "../web/inert-elements.ts";
import { Command } from "../web/parts/command.tsx";
import { Markdown } from "../web/parts/markdown.tsx";
import { markdownHtml } from "../web/parts/markdown-html.ts";
import { Time } from "../web/parts/time.tsx";

/** What stands in for each part that needs a script. */
const STAND_INS = new Map<unknown, unknown>([
  [Command, StillCommand],
  [Markdown, StillMarkdown],
  [Time, StillTime],
]);

/** Renders the dashboard's own components for a file, which has no script to run and no server to link to. */
export function renderStill(page: () => VNode): string {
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
