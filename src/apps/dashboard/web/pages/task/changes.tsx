import { useEffect, useRef, useState } from "preact/hooks";
import type { TaskName } from "../../../../../commands/call/fields.ts";
import type { ChangedFile } from "../../../../../git/changes.ts";
import type { FileDiff, FileList, PlacedFinding } from "../../../api/task/changes.ts";
import type { files } from "../../../api/tasks.ts";
import { type QueryState, useQuery } from "../../data.ts";
import { Commit } from "../../parts/command.tsx";
import { Filters, SearchBox, SelectFilter } from "../../parts/filters.tsx";
import { countOf } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Pager } from "../../parts/table.tsx";
import { usePage, useParam } from "../../parts/url.ts";
import { fetchText, queryUrl } from "../../request.ts";
import { FileFrame, FileLines, FindingsApart, findingsIn, LineCounts } from "./diff-view.tsx";

/** So many files are open at first, each of at most so many lines unless it has findings. */
const OPEN_FILES = 5;
const OPEN_LINES = 400;

interface Props extends TaskName {
  /** Those that left a commit. */
  rounds: number[];
  diffOf(round: number): string;
}

export function ChangesSection({ project, id, rounds, diffOf }: Props) {
  const [round] = useParam("round");
  const [q] = useParam("file");
  const answer = useQuery<typeof files>("tasks/files", { project, id, round, q, page: usePage() });
  const list = answer.data && "files" in answer.data ? answer.data : undefined;

  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (list && (list.round > 0 || list.page > 1)) top.current?.scrollIntoView();
  }, [list?.round, list?.page]);

  const choices = rounds.map((number) => ({ value: String(number), label: `After round ${number}` }));
  return (
    <div ref={top}>
      <Section title="Changes" count={list?.total} aside={list && list.total > 0 && <Range {...list} />}>
        {((list && list.total > 0) || rounds.length > 0) && (
          <Filters>
            <SearchBox label="Filter files" name="file" />
            <SelectFilter name="round" label="Version" all="Latest" options={choices} />
          </Filters>
        )}
        <Loaded answer={answer}>
          {(data) =>
            "files" in data ? (
              <Files task={{ project, id }} list={data} diffOf={diffOf} />
            ) : (
              <p class="muted">{data.absent}</p>
            )
          }
        </Loaded>
      </Section>
    </div>
  );
}

function Range({ base, commit, added, removed }: FileList) {
  return (
    <span class="row">
      <span>
        <Commit id={base} /> → <Commit id={commit} />
      </span>
      <LineCounts added={added} removed={removed} />
    </span>
  );
}

function Files({ task, list, diffOf }: { task: TaskName; list: FileList } & Pick<Props, "diffOf">) {
  const { round, base, commit, files, total, matching, findings } = list;

  return (
    <>
      <FindingsApart findings={findings} diffOf={diffOf} />
      {total === 0 && <p class="muted">No file is changed.</p>}
      {matching < total && (
        <p class="muted" role="status">
          The filter leaves out {countOf(total - matching, "file")}.
        </p>
      )}
      {files.map((file, index) => (
        <File
          key={`${base} ${commit} ${file.path}`}
          url={queryUrl("tasks/file", { ...task, round, path: file.path })}
          file={file}
          findings={findingsIn(file.path, findings)}
          isEarly={index < OPEN_FILES}
        />
      ))}
      <Pager total={matching} pageSize={list.pageSize} />
    </>
  );
}

/** A file's diff between two commits never changes, so it is fetched once, when it is first opened. */
function File({
  url,
  file,
  findings,
  isEarly,
}: {
  url: string;
  file: ChangedFile;
  findings: PlacedFinding[];
  isEarly: boolean;
}) {
  const [open, setOpen] = useState(
    isEarly && (findings.length > 0 || file.added + file.removed <= OPEN_LINES),
  );
  const [answer, setAnswer] = useState<QueryState<FileDiff>>({});

  useEffect(() => {
    if (!open || answer.data) return;

    const abort = new AbortController();
    fetchText(url, abort.signal).then(
      (text) => setAnswer({ data: JSON.parse(text) }),
      (error) => setAnswer(abort.signal.aborted ? {} : { error }),
    );
    return () => abort.abort();
  }, [open, url]);

  return (
    <FileFrame file={file} findings={findings.length} open={open} onToggle={setOpen}>
      {open && <Loaded answer={answer}>{(diff) => <FileLines diff={diff} findings={findings} />}</Loaded>}
    </FileFrame>
  );
}
