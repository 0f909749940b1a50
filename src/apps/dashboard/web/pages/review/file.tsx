import { ArrowDownToLine, ArrowUpToLine, UnfoldVertical } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TaskName } from "../../../../../commands/call/fields.ts";
import type { ShownFile } from "../../../../../git/changes.ts";
import type { FileList } from "../../../api/task/changes.ts";
import type { FileDiff } from "../../../api/task/file-diff.ts";
import type { QueryState } from "../../data.ts";
import { onChange } from "../../live.ts";
import { countOf } from "../../parts/format.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { fetchText, queryUrl } from "../../request.ts";
import { FileFrame, FileRemarks, findingsIn } from "./diff-view.tsx";
import { HunkLines, useIsNear } from "./hunk.tsx";
import { moveTo } from "./keys.tsx";

const STEP = 20;
const LONGEST_STEP = 2000;

/** Where the reader asked to be taken. Each request is a new object. */
export interface Target {
  path: string;
  line?: string;
}

interface Props {
  task: TaskName;
  list: FileList;
  file: ShownFile;
  isSplit: boolean;
  /** It is fetched at once, and not only when the reader comes near. */
  isEarly: boolean;
  target?: Target;
}

export function File({ task, list, file, isSplit, isEarly, target }: Props) {
  const { base, commit, round, candidate, since, findings: all } = list;
  const { path } = file;
  const frame = useRef<HTMLDivElement>(null);
  const isNear = useIsNear(frame);
  const findings = useMemo(() => findingsIn(path, all), [all]);
  const [open, setOpen] = useState(file.status !== "deleted" || findings.length > 0);
  const [widened, widen] = useWidened(`${base} ${commit} ${path}`);

  const isWanted = open && (isEarly || isNear || target !== undefined);
  const url = queryUrl("tasks/file", { ...task, round, candidate, since, path, show: widened });
  const answer = useFileDiff(isWanted ? url : undefined, findings.length);
  const isLoaded = answer.data !== undefined;

  useEffect(() => {
    if (!target) return;
    setOpen(true);

    const find = (selector: string) => frame.current?.querySelector<HTMLElement>(selector);
    const line = target.line && find(`[data-cited="${CSS.escape(target.line)}"]`);
    moveTo(line || find("summary"));
  }, [target, isLoaded]);

  return (
    <div ref={frame} class={open && !isLoaded && !answer.error ? "diff-awaited" : undefined}>
      <FileFrame file={file} findings={findings.length} open={open} onToggle={setOpen}>
        {isWanted && (
          <Loaded answer={answer}>
            {(diff) =>
              diff.commit !== commit ? (
                <p class="padded muted">The branch has moved on, and the page is about to follow.</p>
              ) : (
                <>
                  <FileRemarks diff={diff} findings={findings} />
                  {diff.hunks.map((hunk, index) => (
                    // By its end, so that the button which widens it upwards keeps the focus.
                    <Fragment key={hunk.start + hunk.lines.length}>
                      <Gap diff={diff} before={index} widen={widen} />
                      <HunkLines
                        hunk={hunk}
                        file={{ base, commit, path }}
                        findings={findings}
                        isSplit={isSplit}
                      />
                    </Fragment>
                  ))}
                  <Gap diff={diff} before={diff.hunks.length} widen={widen} />
                </>
              )
            }
          </Loaded>
        )}
      </FileFrame>
    </div>
  );
}

/** The ranges that the reader unfolded. They outlast a reload, as the comments on their lines do. */
function useWidened(name: string): [string, (start: number, end: number) => void] {
  const key = `deskmoot-widened:${name}`;
  const [ranges, setRanges] = useState(sessionStorage.getItem(key) ?? "");

  function widen(start: number, end: number): void {
    const wider = `${ranges}${ranges && ","}${start}-${end}`;
    sessionStorage.setItem(key, wider);
    setRanges(wider);
  }
  return [ranges, widen];
}

/** A diff between two commits never changes, so it is asked for again only after a failure or a new finding. */
function useFileDiff(url: string | undefined, findings: number): QueryState<FileDiff> {
  const [answer, setAnswer] = useState<QueryState<FileDiff>>({});

  useEffect(() => {
    if (!url) return;

    const abort = new AbortController();
    let hasFailed = false;
    async function ask(from: string): Promise<void> {
      hasFailed = false;
      try {
        setAnswer({ data: JSON.parse(await fetchText(from, abort.signal)) });
      } catch (error) {
        hasFailed = true;
        if (!abort.signal.aborted) setAnswer(({ data }) => ({ data, error }) as QueryState<FileDiff>);
      }
    }

    const stopListening = onChange(() => hasFailed && void ask(url));
    void ask(url);
    return () => {
      stopListening();
      abort.abort();
    };
  }, [url, findings]);

  return answer;
}

interface GapProps {
  diff: FileDiff;
  /** The hunk that it stands before, which is one past the last for the end of the file. */
  before: number;
  widen(start: number, end: number): void;
}

function Gap({ diff: { hunks, length }, before, widen }: GapProps) {
  const [above, below] = [hunks[before - 1], hunks[before]];
  const start = above ? above.start + above.lines.length : 0;
  const end = below?.start ?? length;
  if (start === end) return above && below ? <div class="diff-hunk mono">{below.header}</div> : null;

  const hidden = end - start;
  const most = Math.min(hidden, LONGEST_STEP);
  const ways = [
    above && hidden > STEP && { Icon: ArrowDownToLine, label: `Next ${STEP}`, from: start, to: start + STEP },
    below && hidden > STEP && { Icon: ArrowUpToLine, label: `Previous ${STEP}`, from: end - STEP, to: end },
    {
      Icon: UnfoldVertical,
      label: `Show ${countOf(most, "line")}${most < hidden ? ` of ${hidden.toLocaleString("en")}` : ""}`,
      from: start,
      to: start + most,
    },
  ];

  return (
    <div class="diff-hunk diff-gap">
      {ways.map(
        (way, index) =>
          way && (
            <button key={index} type="button" onClick={() => widen(way.from, way.to)}>
              <way.Icon size={13} />
              {way.label}
            </button>
          ),
      )}
    </div>
  );
}
