// Git compares two files only with both in memory. This compares them through a window that moves over each.
// The result is always a true diff. It is longer than Git's where one change is longer than the window.

const WINDOW = 1024 * 1024;
const FIRST_SEARCH = 1024;
/** After a change, so many lines in a row must be alike for the two to count as in step again. */
const ALIKE_LINES = 3;
const CONTEXT = 3;
const LONGEST_HUNKS = 1024 * 1024;
/** Git takes a file for binary if it has a NUL this early. */
const SNIFFED_BYTES = 8000;

export interface LargeDiff {
  binary: boolean;
  added: number;
  removed: number;
  /** As in a unified diff. Absent if they are too long, or a line is. */
  hunks?: string;
}

/** Each side comes as Latin-1, in which a character is a byte. */
export async function diffInWindows(
  before: AsyncIterable<string> | undefined,
  after: AsyncIterable<string> | undefined,
  window = WINDOW,
): Promise<LargeDiff> {
  const sides = [new Side(before, window), new Side(after, window)] as const;
  const [old, next] = sides;
  const fill = () => Promise.all(sides.map((side) => side.fill()));
  const hunks = new Hunks();

  try {
    await fill();
    if (sides.some(({ text }) => text.slice(0, SNIFFED_BYTES).includes("\0")))
      return { binary: true, added: 0, removed: 0 };

    for (; old.text !== "" || next.text !== ""; await fill()) {
      const alike = alikeLength(old, next, window);
      if (alike > 0) {
        next.skip(alike);
        hunks.keep(old.take(alike));
      } else {
        const [removed, added] = changeLengths(old, next);
        hunks.change(old.take(removed), next.take(added));
      }
    }
    return hunks.finish();
  } finally {
    await Promise.all(sides.map((side) => side.close()));
  }
}

interface Lines {
  /** Each with its newline, but for the last of a file. */
  whole: string[];
  /** A piece of a line that is longer than the window was left out. */
  isTorn: boolean;
}

class Side {
  /** What is read and not yet compared. */
  text = "";
  ended = false;
  private readonly chunks: AsyncIterator<string> | undefined;

  constructor(
    content: AsyncIterable<string> | undefined,
    private readonly window: number,
  ) {
    this.chunks = content?.[Symbol.asyncIterator]();
  }

  async fill(): Promise<void> {
    if (this.text.length >= this.window) return;
    while (!this.ended && this.text.length < 2 * this.window) {
      const chunk = await this.chunks?.next();
      if (chunk?.done === false) this.text += chunk.value;
      else this.ended = true;
    }
  }

  /** The length of the whole lines among the next `length` characters. */
  linesWithin(length: number): number {
    return this.ended && length >= this.text.length
      ? this.text.length
      : this.text.slice(0, length).lastIndexOf("\n") + 1;
  }

  take(length: number): Lines {
    const isTorn = length > this.linesWithin(length);
    const whole = linesOf(this.text.slice(0, this.linesWithin(length)));
    this.skip(length);
    return { whole, isTorn };
  }

  skip(length: number): void {
    this.text = this.text.slice(length);
  }

  async close(): Promise<void> {
    await this.chunks?.return?.();
  }
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]+\n?|\n/g) ?? [];
}

/** Of the lines with which both go on. */
function alikeLength(old: Side, next: Side, window: number): number {
  const most = Math.min(old.text.length, next.text.length);
  let length = 0;
  for (const step of [4096, 1]) {
    const piece = ({ text }: Side): string => text.slice(length, length + step);
    while (length + step <= most && piece(old) === piece(next)) length += step;
  }
  // Of an endless line one character stays, so that the line still counts if its end differs.
  const lines = Math.min(old.linesWithin(length), next.linesWithin(length));
  return lines || (length >= window ? length - 1 : 0);
}

/** How much of each to pass over to get back in step. Where the window shows no such place, that is all of it. */
function changeLengths(old: Side, next: Side): [removed: number, added: number] {
  const most = Math.max(old.text.length, next.text.length);
  for (let reach = FIRST_SEARCH; old.text !== "" && next.text !== ""; reach *= 8) {
    const nearest = nearestAgreement(old, next, reach);
    if (nearest) return nearest;
    if (reach >= most) break;
  }

  const all = (side: Side): number => side.linesWithin(side.text.length) || Math.max(0, side.text.length - 1);
  return [all(old), all(next)];
}

function nearestAgreement(old: Side, next: Side, reach: number): [number, number] | undefined {
  const places = new Map<string, number>();
  for (const [run, at] of runsIn(old, reach)) if (!places.has(run)) places.set(run, at);

  let nearest: [number, number] | undefined;
  for (const [run, added] of runsIn(next, reach)) {
    const removed = places.get(run);
    if (removed === undefined || removed + added === 0) continue;
    if (!nearest || removed + added < nearest[0] + nearest[1]) nearest = [removed, added];
  }
  return nearest;
}

/** Each run of lines that could show the two to be in step, and where it begins. At a file's end they get shorter. */
function* runsIn(side: Side, reach: number): Generator<[run: string, at: number]> {
  const length = side.linesWithin(reach);
  const lines = linesOf(side.text.slice(0, length));
  const count = side.ended && length === side.text.length ? lines.length + 1 : lines.length - ALIKE_LINES + 1;

  for (let [index, at] = [0, 0]; index < count; at += lines[index++]?.length ?? 0)
    yield [lines.slice(index, index + ALIKE_LINES).join(""), at];
}

class Hunks {
  private added = 0;
  private removed = 0;
  private text: string | undefined = "";
  private open: { oldStart: number; newStart: number; body: string } | undefined;
  /** How many lines of each side have gone by, less those of the gap. */
  private passed = { old: 0, next: 0 };
  /** The unchanged lines since the last change. */
  private gap = { first: [] as string[], last: [] as string[], count: 0 };

  keep({ whole, isTorn }: Lines): void {
    const { first, last, count } = this.gap;
    if (isTorn) this.text = undefined;
    this.gap = {
      first: [...first, ...whole.slice(0, 2 * CONTEXT - first.length)],
      last: [...last, ...whole.slice(-CONTEXT)].slice(-CONTEXT),
      count: count + whole.length,
    };
  }

  change(removed: Lines, added: Lines): void {
    this.removed += removed.whole.length;
    this.added += added.whole.length;
    if (removed.isTorn || added.isTorn) this.text = undefined;
    if (this.text === undefined) return;

    const { first, last, count } = this.gap;
    if (this.open && count <= 2 * CONTEXT) {
      this.write(" ", first);
    } else {
      const unshown = count - this.close() - last.length;
      this.passed = { old: this.passed.old + unshown, next: this.passed.next + unshown };
      this.open = { oldStart: this.passed.old, newStart: this.passed.next, body: "" };
      this.write(" ", last);
    }
    this.write("-", removed.whole);
    this.write("+", added.whole);
    this.gap = { first: [], last: [], count: 0 };
    if (this.text.length + (this.open?.body.length ?? 0) > LONGEST_HUNKS) this.text = undefined;
  }

  finish(): LargeDiff {
    this.close();
    const { added, removed, text } = this;
    return { binary: false, added, removed, hunks: text && Buffer.from(text, "latin1").toString() };
  }

  private write(sign: " " | "-" | "+", lines: string[]): void {
    if (!this.open || lines.length === 0) return;
    this.open.body += sign + lines.join(sign);
    if (!lines.at(-1)?.endsWith("\n")) this.open.body += "\n\\ No newline at end of file\n";
    if (sign !== "+") this.passed.old += lines.length;
    if (sign !== "-") this.passed.next += lines.length;
  }

  /** Gives the number of the gap's lines with which it ended the open hunk. */
  private close(): number {
    if (!this.open || this.text === undefined) return 0;

    const context = this.gap.first.slice(0, CONTEXT);
    this.write(" ", context);
    const { oldStart, newStart, body } = this.open;
    this.text += `@@ -${span(oldStart, this.passed.old)} +${span(newStart, this.passed.next)} @@\n${body}`;
    return context.length;
  }
}

/** The lines after `start`, up to `end`. An empty span is named by the line before it. */
function span(start: number, end: number): string {
  return `${end > start ? start + 1 : start},${end - start}`;
}
