import type { Entry } from "./log-window.ts";

const LABELS = {
  says: "agent",
  words: "agent",
  thinks: "thinks",
  tool: "tool",
  output: "output",
  error: "error",
  note: "note",
};
const FOLDED_LINES = 8;
const FOLDED_LENGTH = 800;

export function LogLine({ entry: { kind, text } }: { entry: Entry }) {
  if (kind === "text") return <pre class="log-text">{text}</pre>;

  const whole = text.trim();
  const start = whole.slice(0, FOLDED_LENGTH).split("\n", FOLDED_LINES).join("\n");
  const folds = kind !== "says" && kind !== "words" && start.length < whole.length;
  return (
    <div class={`log-line log-${kind}`}>
      <span class="log-label">{LABELS[kind]}</span>
      <div>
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
