import type { ComponentChildren } from "preact";
import type { ShownFinding } from "../../../api/task/findings.ts";
import type { Tone } from "../../parts/state-badge.tsx";

const GRAVE = /^(critical|block|high|major)/i;

/** `children` say more of where it belongs. */
export function FindingNote({ finding, children }: { finding: ShownFinding; children?: ComponentChildren }) {
  const { severity, reviewer, file, line, text } = finding;
  const tone: Tone = GRAVE.test(severity ?? "") ? "bad" : "warn";

  return (
    <div class={`finding tone-${tone}`} role="note">
      <div class="row small">
        <strong class="finding-severity">{severity ?? "finding"}</strong>
        <span class="muted">{reviewer}</span>
        {file && <code class="muted">{line ? `${file}:${line}` : file}</code>}
        {children && <span class="finding-place muted">{children}</span>}
      </div>
      <div>{text}</div>
    </div>
  );
}
