import "./log.css";
import { ArrowDownToLine } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Section } from "../../parts/layout.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { useParam } from "../../parts/url.ts";
import { entriesOf, type LogAnswer, type LogChoice, type LogItem, useLog } from "./use-log.ts";

const LABELS = {
  says: "agent",
  words: "agent",
  thinks: "thinks",
  error: "error",
  note: "note",
  files: "files",
  usage: "usage",
};
const FOLDED_LINES = 8;
const FOLDED_LENGTH = 800;

/** One line, which opens on the whole call and its result. A result whose call is further up stands alone. */
function ToolCall({ entry }: { entry: LogItem }) {
  const isCall = entry.kind === "tool";
  const result = isCall ? entry.result : entry;
  const call = isCall ? entry.text.trim() : "An earlier call";
  const [heading = ""] = call.slice(0, FOLDED_LENGTH).split("\n", 1);

  return (
    <div class="log-line log-tool">
      <span class="log-label">tool</span>
      <details>
        <summary>
          <span class="log-call">{heading}</span>
          {result?.failed && <span class="log-failed">failed</span>}
        </summary>
        {heading !== call && <pre class="log-text">{call}</pre>}
        <pre class="log-text log-result">
          {result ? result.text.trim() || "It printed nothing." : "No result has come."}
        </pre>
      </details>
    </div>
  );
}

function LogLine({ entry }: { entry: LogItem }) {
  const { kind, text } = entry;
  if (kind === "text") return <pre class="log-text">{text}</pre>;
  if (kind === "tool" || kind === "result") return <ToolCall entry={entry} />;

  const whole = text.trim();
  const start = whole.slice(0, FOLDED_LENGTH).split("\n", FOLDED_LINES).join("\n");
  const folds = kind !== "says" && kind !== "words" && start.length < whole.length;
  return (
    <div class={`log-line log-${kind}`}>
      <span class="log-label">{LABELS[kind]}</span>
      <div dir="auto">
        {folds ? start : whole}
        {folds && (
          <details>
            <summary>The rest</summary>
            {whole.slice(start.length).replace(/^\n/, "")}
          </details>
        )}
      </div>
    </div>
  );
}

const NEAR_THE_END_PX = 8;
const KILOBYTES = new Intl.NumberFormat("en-US", {
  style: "unit",
  unit: "kilobyte",
  maximumFractionDigits: 1,
});

interface Props {
  id: string;
  title?: string;
  live: boolean;
  /** Changes when the job does. */
  stamp: string;
}

export function Log({ id, title = "Log", live, stamp }: Props) {
  const [output, setOutput] = useParam("log");
  const [raw, setRaw] = useParam("raw");
  const [step = "", stream = ""] = output.split(".");
  // Kept here, so that the controls keep the keyboard's focus while another log loads.
  const [answer, setAnswer] = useState<LogAnswer>();
  const shown = answer?.shown;

  const controls = shown && (
    <div class="row">
      {live && shown.growing && <StateBadge state="running" label="live" />}
      {shown.events && (
        <label class="log-raw">
          <input type="checkbox" checked={raw !== ""} onChange={() => setRaw(raw ? "" : "1")} /> Raw
        </label>
      )}
      <select
        class="select"
        aria-label="Which output"
        value={`${shown.step}.${shown.stream}`}
        onChange={(event) => setOutput(event.currentTarget.value)}
      >
        {answer.steps.flatMap(({ key, name, stderr }) => [
          <option key={key} value={`${key}.stdout`}>
            {name}
          </option>,
          stderr > 0 && (
            <option key={`${key}.stderr`} value={`${key}.stderr`}>
              {name}, stderr
            </option>
          ),
        ])}
      </select>
    </div>
  );

  return (
    <Section title={title} aside={controls}>
      <Pane
        key={`${output} ${raw}`}
        choice={{ id, step, stream, raw }}
        live={live}
        stamp={stamp}
        onAnswer={setAnswer}
      />
    </Section>
  );
}

type PaneProps = Pick<Props, "live" | "stamp"> & { choice: LogChoice; onAnswer(answer: LogAnswer): void };

function Pane({ choice, live, stamp, onAnswer }: PaneProps) {
  const [following, setFollowing] = useState(true);
  const { answer, pieces, failure, more, end } = useLog(choice, { following, live, stamp });
  const pane = useRef<HTMLDivElement>(null);
  const lines = useMemo(() => {
    const pending = (answer?.piece?.pending ?? []).map((entry) => ({ ...entry, key: "pending" }));
    return [...entriesOf(pieces), ...pending].map((entry) => <LogLine key={entry.key} entry={entry} />);
  }, [pieces, answer?.piece?.pending[0]?.text]);

  useLayoutEffect(() => answer && onAnswer(answer), [answer]);
  useLayoutEffect(() => {
    if (following) pane.current?.scrollTo({ top: pane.current.scrollHeight });
  }, [lines, following]);

  if (!answer)
    return (
      <p class="muted" aria-busy={!failure}>
        {failure ?? "Loading…"}
      </p>
    );
  if (!answer.piece) return <p class="card padded muted">{answer.absence}</p>;

  const earlier = pieces[0]?.start ?? 0;
  const growing = live && answer.shown.growing;
  const later = following ? 0 : answer.piece.size - (pieces.at(-1)?.end ?? 0);

  function scrolled({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void {
    setFollowing(scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX && later === 0);
  }

  async function showEarlier(): Promise<void> {
    const top = pane.current?.querySelector<HTMLElement>(".log-line, .log-text");
    const offset = (top?.offsetTop ?? 0) - (pane.current?.scrollTop ?? 0);
    setFollowing(false);
    await more("before");
    // A browser keeps no anchor for a pane that is scrolled to its very top.
    requestAnimationFrame(() => top?.isConnected && pane.current?.scrollTo({ top: top.offsetTop - offset }));
  }

  return (
    <div class="card log">
      <div
        ref={pane}
        class="log-pane"
        role="log"
        aria-live="off"
        aria-label="Log"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
        onScroll={scrolled}
      >
        {earlier > 0 && (
          <button type="button" class="button" onClick={showEarlier}>
            Show earlier ({KILOBYTES.format(earlier / 1000)})
          </button>
        )}
        {lines}
        {lines.length === 0 && <p class="muted">{silence(answer.piece.size, growing)}</p>}
        {later > 0 && (
          <button type="button" class="button" onClick={() => more("after")}>
            Show later ({KILOBYTES.format(later / 1000)})
          </button>
        )}
      </div>
      {!following && (
        <button type="button" class="button log-follow" onClick={() => end().then(() => setFollowing(true))}>
          <ArrowDownToLine size={14} />
          {growing ? "Follow" : "Go to the end"}
        </button>
      )}
      {failure && <p class="notice tone-warn">The log could not be brought up to date. {failure}</p>}
    </div>
  );
}

function silence(size: number, growing: boolean): string {
  if (growing) return "Nothing to show yet.";
  return size === 0 ? "It printed nothing." : "This part holds only bookkeeping, which Raw shows.";
}
