import { ChevronRight, MessageSquare } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import type { ShownFile } from "../../../../../git/changes.ts";
import type { PlacedFinding } from "../../../api/task/changes.ts";
import type { DiffLine, FileDiff } from "../../../api/task/file-diff.ts";
import type { ShownFinding } from "../../../api/task/rounds.ts";
import { CommandBox, Commit } from "../../parts/command.tsx";
import { countOf, formatCount } from "../../parts/format.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import type { Tone } from "../../parts/state-badge.tsx";

const SIGNS: Record<DiffLine["kind"], string> = { added: "+", removed: "−", context: "", note: "" };

export function findingsIn(path: string, findings: PlacedFinding[]): PlacedFinding[] {
  return findings.filter(({ place, file }) => place === "in-file" && file === path);
}

export function LineCounts({ added, removed, binary }: Pick<ShownFile, "added" | "removed" | "binary">) {
  if (binary) return <span class="line-counts mono muted">binary</span>;

  return (
    <span class="line-counts mono">
      <span class="tone-good">+{formatCount(added)}</span>{" "}
      <span class="tone-bad">−{formatCount(removed)}</span>
    </span>
  );
}

interface FrameProps {
  file: ShownFile;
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
        <code class="diff-path">{file.status === "renamed" ? `${file.from} → ${file.path}` : file.path}</code>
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

interface FileProps {
  diff: FileDiff;
  findings: PlacedFinding[];
}

/** One file's lines, as a report shows them. */
export function FileLines({ diff, findings }: FileProps) {
  return (
    <>
      <FileRemarks diff={diff} findings={findings} />
      {diff.hunks.map(({ header, start, lines }) => (
        <Fragment key={start}>
          <div class="diff-hunk mono">{header}</div>
          {lines.map((line, index) => (
            <Line key={index} line={line} findings={findingsAt(line, findings)} />
          ))}
        </Fragment>
      ))}
    </>
  );
}

/** Above a file's lines: what is left out, and the findings that stand under no line. */
export function FileRemarks({ diff: { hunks, leftOut }, findings }: FileProps) {
  const placed = new Set(hunks.flatMap(({ lines }) => lines.flatMap((line) => findingsAt(line, findings))));
  const unplaced = findings.filter((finding) => !placed.has(finding));
  if (!leftOut && unplaced.length === 0) return null;

  return (
    <div class="stack padded">
      {unplaced.map((finding, index) => (
        <FindingNote key={index} finding={finding}>
          {finding.line === null ? "On the whole file" : `Line ${finding.line} cannot be shown`}
        </FindingNote>
      ))}
      {leftOut && <p class="muted">{leftOut.reason}</p>}
      {leftOut && <CommandBox command={leftOut.command} />}
    </div>
  );
}

export function findingsAt({ cited, before, after }: DiffLine, findings: PlacedFinding[]): PlacedFinding[] {
  return cited ? findings.filter(({ line }) => line === (after ?? before)) : [];
}

interface LineProps {
  line: DiffLine;
  findings: PlacedFinding[];
  /** Side by side, each half has one number. */
  side?: "before" | "after";
  /** The text in colour. */
  code?: ComponentChildren;
  startsChange?: boolean;
  onComment?(event: Event): void;
  children?: ComponentChildren;
}

export function Line({ line, findings, side, code, startsChange, onComment, children }: LineProps) {
  const { kind, before, after, text } = line;

  return (
    <div
      class={`diff-line diff-${kind}`}
      tabIndex={-1}
      data-change={startsChange || undefined}
      data-cited={findings[0]?.line ?? undefined}
    >
      {side !== "after" && <span>{before}</span>}
      {side !== "before" && <span>{after}</span>}
      {onComment ? (
        <button
          type="button"
          tabIndex={-1}
          data-sign={SIGNS[kind]}
          aria-label={`Comment on ${kind === "context" ? "" : `${kind} `}line ${after ?? before}`}
          onClick={onComment}
        />
      ) : (
        <span>{SIGNS[kind]}</span>
      )}
      <code>{code ?? text}</code>
      {findings.map((finding, index) => (
        <FindingNote key={index} finding={finding}>
          Round {finding.round}
        </FindingNote>
      ))}
      {children}
    </div>
  );
}

/** The address of a diff, opened at a finding's file and line. */
function atFinding(diff: string, { file, line }: ShownFinding): string {
  return file ? `${diff}&${new URLSearchParams({ at: file, ...(line && { line: String(line) }) })}` : diff;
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
                <a href={atFinding(diffOf(finding.round), { ...finding, file: finding.written })}>
                  See it in round {finding.round}
                </a>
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

interface NoteProps {
  finding: ShownFinding;
  /** The address of the diff that it was made on. */
  diff?: string;
  /** They say more of where it belongs. */
  children?: ComponentChildren;
}

export function FindingNote({ finding, diff, children }: NoteProps) {
  const { severity, reviewer, file, line, text } = finding;
  const place = file && <code class={diff ? undefined : "muted"}>{line ? `${file}:${line}` : file}</code>;
  const tone: Tone = GRAVE.test(severity ?? "") ? "bad" : "warn";

  return (
    <div class={`finding tone-${tone}`} role="note">
      <div class="row small">
        <strong class="finding-severity">{severity ?? "finding"}</strong>
        <span class="muted">{reviewer}</span>
        {place && diff ? <a href={atFinding(diff, finding)}>{place}</a> : place}
        {children && <span class="finding-place muted">{children}</span>}
      </div>
      <Markdown text={text} />
    </div>
  );
}
