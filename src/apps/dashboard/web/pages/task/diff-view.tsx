import { ChevronRight, MessageSquare } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import type { ChangedFile } from "../../../../../git/changes.ts";
import type { DiffLine, FileDiff, PlacedFinding } from "../../../api/task/changes.ts";
import type { ShownFinding } from "../../../api/task/rounds.ts";
import { CommandBox, Commit } from "../../parts/command.tsx";
import { countOf, formatCount } from "../../parts/format.tsx";
import type { Tone } from "../../parts/state-badge.tsx";

const SIGNS: Record<DiffLine["kind"], string> = { added: "+", removed: "−", context: "", note: "" };

export function findingsIn(path: string, findings: PlacedFinding[]): PlacedFinding[] {
  return findings.filter(({ place, file }) => place === "in-file" && file === path);
}

export function LineCounts({ added, removed }: Pick<ChangedFile, "added" | "removed">) {
  return (
    <span class="line-counts mono">
      <span class="tone-good">+{formatCount(added)}</span>{" "}
      <span class="tone-bad">−{formatCount(removed)}</span>
    </span>
  );
}

interface FrameProps {
  file: ChangedFile;
  findings: number;
  open: boolean;
  onToggle?(open: boolean): void;
  children: ComponentChildren;
}

export function FileFrame({ file, findings, open, onToggle, children }: FrameProps) {
  return (
    <details
      class="card diff-file"
      open={open}
      onToggle={onToggle && ((event) => onToggle(event.currentTarget.open))}
    >
      <summary>
        <ChevronRight size={14} />
        <code class="diff-path">{file.path}</code>
        {file.status !== "modified" && <span class="count">{file.status}</span>}
        {findings > 0 && (
          <span class="badge tone-warn">
            <MessageSquare size={13} />
            {countOf(findings, "finding")}
          </span>
        )}
        <LineCounts {...file} />
      </summary>
      {children}
    </details>
  );
}

/** One file's lines. Each of its `findings` stands under its line, or else above them all. */
export function FileLines({
  diff: { hunks, leftOut },
  findings,
}: {
  diff: FileDiff;
  findings: PlacedFinding[];
}) {
  const shown = new Set(hunks.flatMap(({ lines }) => lines.flatMap(({ after }) => after ?? [])));
  const unplaced = findings.filter(({ line }) => line === null || !shown.has(line));

  return (
    <>
      {(leftOut || unplaced.length > 0) && (
        <div class="stack padded">
          {unplaced.map((finding, index) => (
            <FindingNote key={index} finding={finding}>
              {finding.line === null ? "On the whole file" : `Line ${finding.line} is not in the diff shown`}
            </FindingNote>
          ))}
          {leftOut && <p class="muted">{leftOut.reason}</p>}
          {leftOut && <CommandBox command={leftOut.command} />}
        </div>
      )}
      {hunks.map(({ header, lines }) => (
        <Fragment key={header}>
          <div class="diff-hunk mono">{header}</div>
          {lines.map((line, index) => (
            <Line
              key={index}
              line={line}
              findings={line.after === null ? [] : findings.filter((each) => each.line === line.after)}
            />
          ))}
        </Fragment>
      ))}
    </>
  );
}

function Line({
  line: { kind, before, after, text },
  findings,
}: {
  line: DiffLine;
  findings: PlacedFinding[];
}) {
  return (
    <div class={`diff-line diff-${kind}`}>
      <span>{before}</span>
      <span>{after}</span>
      <span>{SIGNS[kind]}</span>
      <code>{text}</code>
      {findings.map((finding, index) => (
        <FindingNote key={index} finding={finding}>
          Round {finding.round}
        </FindingNote>
      ))}
    </div>
  );
}

/** The findings that belong to no file of this diff. */
export function FindingsApart({
  findings,
  diffOf,
}: {
  findings: PlacedFinding[];
  diffOf?(round: number): string;
}) {
  const outside = findings.filter(({ place }) => place === "outside");
  const earlier = findings.filter(({ place }) => place === "other-commit");

  return (
    <>
      {outside.map((finding, index) => (
        <FindingNote key={index} finding={finding}>
          {finding.file ? "This file is not in the diff" : "On the whole change"}
        </FindingNote>
      ))}
      {earlier.length > 0 && (
        <details class="earlier-findings">
          <summary class="muted">
            {countOf(earlier.length, "finding")} on earlier commits, whose lines may have changed
          </summary>
          {earlier.map((finding, index) => (
            <FindingNote key={index} finding={finding}>
              {finding.commit && <Commit id={finding.commit} />}{" "}
              {diffOf ? (
                <a href={diffOf(finding.round)}>See it in round {finding.round}</a>
              ) : (
                `Round ${finding.round}`
              )}
            </FindingNote>
          ))}
        </details>
      )}
    </>
  );
}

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
