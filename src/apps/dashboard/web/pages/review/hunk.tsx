import type { RefObject } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { PlacedFinding } from "../../../api/task/changes.ts";
import type { DiffLine, Hunk } from "../../../api/task/file-diff.ts";
import { loadScript } from "../../request.ts";
import { Reviewing, type Spot, spotKey } from "./comments.ts";
import { findingsAt, Line } from "./diff-view.tsx";
import { CommentBox } from "./feedback.tsx";
import { counterparts, type Row, sideBySide, type Token, withChangedWords } from "./rows.ts";

/** review.css keeps room for so many rows. */
const ROWS_IN_A_BLOCK = 100;
const BETWEEN_BLOCKS_MS = 40;
/** Reading thousands of lines for their colours holds the page up, so the rest wait until they are looked at. */
const BLOCKS_READ_FIRST = 3;

/** Turns true, for good, once the element comes within a screen or so. */
export function useIsNear(element: RefObject<Element | null>): boolean {
  const [isNear, setNear] = useState(false);

  useEffect(() => {
    if (isNear || !element.current) return;
    const observer = new IntersectionObserver(
      (entries) => setNear(entries.some((entry) => entry.isIntersecting)),
      {
        rootMargin: "1200px",
      },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [isNear]);

  return isNear;
}

interface Props {
  hunk: Hunk;
  file: Pick<Spot, "base" | "commit" | "path">;
  findings: PlacedFinding[];
  isSplit: boolean;
}

/** A long hunk is drawn a block at a time, and only blocks that are looked at get their colours. */
export function HunkLines({ hunk: { lines }, file, findings, isSplit }: Props) {
  const [tokens, setTokens] = useState<Map<DiffLine, Token[]>>();
  const [linesToRead, setLinesToRead] = useState(BLOCKS_READ_FIRST * ROWS_IN_A_BLOCK);
  const others = useMemo(() => counterparts(lines), [lines]);
  const blocks = useMemo(
    () => inBlocks(isSplit ? sideBySide(lines) : lines.map((line) => [line])),
    [lines, isSplit],
  );
  const firsts = useMemo(
    () =>
      new Set(
        lines.filter(({ kind }, at) => isChange(kind) && (lines[at - 1]?.kind ?? "context") === "context"),
      ),
    [lines],
  );

  useEffect(() => {
    loadScript(() => import("./highlight.ts")).then(
      ({ highlight }) => setTokens(highlight(file.path, lines, linesToRead)),
      // With the server away, the code stays plain.
      () => {},
    );
  }, [lines, linesToRead]);

  const shared = { file, findings, tokens, others, firsts, readAll: () => setLinesToRead(Infinity) };
  return blocks.map((rows, index) => <Block key={index} rows={rows} index={index} {...shared} />);
}

function isChange(kind: DiffLine["kind"]): boolean {
  return kind === "added" || kind === "removed";
}

function inBlocks(rows: Row[]): Row[][] {
  return Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_BLOCK) }, (_, index) =>
    rows.slice(index * ROWS_IN_A_BLOCK, (index + 1) * ROWS_IN_A_BLOCK),
  );
}

interface BlockProps extends Pick<Props, "file" | "findings"> {
  rows: Row[];
  index: number;
  tokens: Map<DiffLine, Token[]> | undefined;
  others: Map<DiffLine, DiffLine>;
  /** The first line of each change. */
  firsts: Set<DiffLine>;
  readAll(): void;
}

function Block({ rows, index, file, findings, tokens, others, firsts, readAll }: BlockProps) {
  const review = useContext(Reviewing);
  const element = useRef<HTMLDivElement>(null);
  const isNear = useIsNear(element);
  const [isDue, setDue] = useState(index === 0 || rows.flat().some((line) => line?.cited));

  // Far blocks follow by themselves, so that the browser's search finds every line.
  useEffect(() => {
    const timer = setTimeout(() => setDue(true), index * BETWEEN_BLOCKS_MS);
    return () => clearTimeout(timer);
  }, []);

  useEffect(() => {
    if (isNear && index >= BLOCKS_READ_FIRST) readAll();
  }, [isNear]);

  const commented = review?.comments
    .filter(({ path }) => path === file.path)
    .map(spotKey)
    .sort();

  function draw(line: DiffLine | undefined, column: number, row: Row) {
    if (!line) return <div key={column} class="diff-blank" />;

    const side = row.length === 1 ? undefined : column === 0 ? "before" : "after";
    const number = line.after ?? line.before;
    const spot = number === null ? undefined : { ...file, isDeleted: line.after === null, line: number };
    const isRepeat = side === "before" && line === row[1];
    const isCommented = spot !== undefined && !!commented?.length && commented.includes(spotKey(spot));

    function comment(event: Event): void {
      const clicked = (event.currentTarget as Element).closest(".diff-line");
      const own = (isRepeat ? clicked?.nextElementSibling : clicked) as HTMLElement | null;
      (own?.querySelector("textarea") ?? own)?.focus();
      if (spot && line && !isCommented) review?.write({ ...spot, code: line.text, text: "" });
    }

    return (
      <Line
        key={column}
        line={line}
        side={side}
        findings={isRepeat ? [] : findingsAt(line, findings)}
        code={isNear ? painted(line, tokens?.get(line), others.get(line)) : undefined}
        startsChange={firsts.has(line)}
        onComment={review && spot && comment}
      >
        {isCommented && !isRepeat && <CommentBox spot={spot} />}
      </Line>
    );
  }

  const isDrawn = isDue || isNear;
  const drawn = useMemo(
    () =>
      isDrawn &&
      rows.map((row, at) =>
        row.length === 1 ? (
          draw(row[0], at, row)
        ) : (
          <div key={at} class="diff-pair">
            {row.map(draw)}
          </div>
        ),
      ),
    [isDrawn, isNear, isNear && tokens, rows, findings, commented?.join()],
  );

  return (
    <div ref={element} class={rows.length === ROWS_IN_A_BLOCK ? "diff-block" : undefined}>
      {drawn}
    </div>
  );
}

function painted(line: DiffLine, tokens: Token[] = [{ text: line.text }], other?: DiffLine) {
  return (other ? withChangedWords(tokens, line, other) : tokens).map(({ text, scope, isChanged }, index) => {
    const Tag = isChanged ? "mark" : "span";
    return !isChanged && !scope ? (
      text
    ) : (
      <Tag key={index} class={scope}>
        {text}
      </Tag>
    );
  });
}
