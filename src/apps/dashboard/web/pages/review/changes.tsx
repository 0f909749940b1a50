import "./review.css";
import { Columns2 } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { TaskName } from "../../../../../commands/call/fields.ts";
import type { FileList } from "../../../api/task/changes.ts";
import type { files } from "../../../api/tasks.ts";
import { useQuery } from "../../data.ts";
import { useCanAct } from "../../parts/action.tsx";
import { Commit } from "../../parts/command.tsx";
import { Filters, SearchBox } from "../../parts/filters.tsx";
import { countOf } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { Pager } from "../../parts/table.tsx";
import { linkTo, usePage } from "../../parts/url.ts";
import { StandingBadge } from "../job/standing.tsx";
import { type Comment, Reviewing, useReview, written } from "./comments.ts";
import { FindingsApart, LineCounts } from "./diff-view.tsx";
import { Feedback } from "./feedback.tsx";
import { File, type Target } from "./file.tsx";
import { FileTree } from "./file-tree.tsx";
import { Keys } from "./keys.tsx";

const EARLY_FILES = 3;
const LAYOUT = "deskmoot-diff-layout";

interface Props extends TaskName {
  /** Those that left a commit. */
  rounds: number[];
  diffOf(round: number): string;
}

export function ChangesSection({ project, id, rounds, diffOf }: Props) {
  const { query, route } = useLocation();
  const { round, candidate, since, file: q, at } = query;
  const answer = useQuery<typeof files>("tasks/files", {
    project,
    id,
    round,
    candidate,
    since,
    q,
    page: usePage(),
  });
  const list = answer.data && "files" in answer.data ? answer.data : undefined;

  const task = `${project}/${id}`;
  const here = linkTo.task(project, id);
  const review = useReview(task);
  const canComment = useCanAct() && list?.takesFeedback === true;
  const [isSplit, setSplit] = useState(localStorage.getItem(LAYOUT) === "split");

  function switchLayout(): void {
    localStorage.setItem(LAYOUT, isSplit ? "unified" : "split");
    setSplit(!isSplit);
  }

  const chosen = new URLSearchParams(Object.entries({ round, candidate, since }).filter(isGiven)).toString();
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (list && !at && (chosen || list.page > 1)) top.current?.scrollIntoView();
  }, [chosen, list?.page]);

  const versions = new Map([["", "Latest"]]);
  if (since) versions.set(chosen, `Since ${since.slice(0, 7)}`);
  if (review.sentOn) versions.set(`since=${review.sentOn}`, "Since your feedback");
  for (const number of rounds) versions.set(`round=${number}`, `After round ${number}`);
  if (!versions.has(chosen))
    versions.set(chosen, candidate ? `Candidate ${candidate}` : `After round ${round}`);

  return (
    <div ref={top} id="changes">
      <Section
        title={candidate ? `Changes of candidate ${candidate}` : "Changes"}
        count={list?.total}
        aside={list && list.total > 0 && <Range {...list} />}
      >
        {list && <Grounds {...list} />}
        {((list && list.total > 0) || versions.size > 1) && (
          <Filters>
            <SearchBox label="Filter files" name="file" />
            <select
              class="select"
              aria-label="Version"
              value={chosen}
              onChange={({ currentTarget: { value } }) => route(value ? `${here}?${value}` : here, true)}
            >
              {[...versions].map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
            <button type="button" class="button layout-switch" aria-pressed={isSplit} onClick={switchLayout}>
              <Columns2 size={14} />
              Side by side
            </button>
          </Filters>
        )}
        {since && list?.since === since && (
          <p class="notice tone-accent" role="status">
            {since === review.sentOn && "The driver has your feedback. "}
            {list.total === 0 ? "Nothing has changed since " : "This is what changed since "}
            <Commit id={since} />. <a href={here}>See the whole change</a>.
          </p>
        )}
        {list && list.total > 0 && <Keys canComment={canComment} switchLayout={switchLayout} />}
        <Reviewing.Provider value={canComment ? review : undefined}>
          <Loaded answer={answer}>
            {(data) =>
              "files" in data ? (
                <Files
                  task={{ project, id }}
                  list={data}
                  comments={review.comments}
                  isSplit={isSplit}
                  diffOf={diffOf}
                />
              ) : (
                <p class="muted">{data.absent}</p>
              )
            }
          </Loaded>
        </Reviewing.Provider>
        {list && canComment && (
          <Feedback
            task={task}
            commit={list.commit}
            review={review}
            latest={list.round > 0 && list.round !== rounds.at(-1) ? here : undefined}
            onSent={() => route(`${here}?since=${list.commit}`)}
          />
        )}
      </Section>
    </div>
  );
}

function isGiven(entry: [string, string | undefined]): entry is [string, string] {
  return Boolean(entry[1]);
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

/** What Deskmoot saw of this commit, beside what the driver claims. */
function Grounds({ commit, checks, evidence, closingWords }: FileList) {
  if (checks.length + evidence.length === 0 && !closingWords) return null;

  return (
    <div class="card review-grounds">
      <div class="stack padded">
        <h3>
          Evidence for <Commit id={commit} />
        </h3>
        {checks.length === 0 && <p class="muted">Its round ran no check.</p>}
        {checks.map((check) => (
          <div key={check.job} class="row">
            <StandingBadge job={check} />
            <a href={linkTo.job(check.job)}>
              <code>{check.command}</code>
            </a>
          </div>
        ))}
        {evidence.length > 0 && <p>{evidence.join(" ")}</p>}
      </div>
      {closingWords && (
        <div class="stack padded">
          <h3>The driver's closing words</h3>
          <Markdown text={closingWords} />
        </div>
      )}
    </div>
  );
}

interface FilesProps extends Pick<Props, "diffOf"> {
  task: TaskName;
  list: FileList;
  comments: Comment[];
  isSplit: boolean;
}

function Files({ task, list, comments, isSplit, diffOf }: FilesProps) {
  const { base, commit, total, matching, findings } = list;
  const { at, line } = useLocation().query;
  const [target, setTarget] = useState<Target>();
  const cited = findings.find((finding) => finding.written === at)?.file ?? at;
  useEffect(() => setTarget(cited ? { path: cited, line } : undefined), [cited, line, list.round]);

  const files = list.files.toSorted((one, other) => (one.path < other.path ? -1 : 1));
  const remarked = new Set([
    ...findings.filter(({ place }) => place === "in-file").map(({ file }) => file),
    ...written(comments).map(({ path }) => path),
  ]);

  return (
    <>
      <FindingsApart findings={findings} diffOf={diffOf} />
      {total === 0 && !list.since && <p class="muted">No file is changed.</p>}
      {matching < total && (
        <p class="muted" role="status">
          The filter leaves out {countOf(total - matching, "file")}.
        </p>
      )}
      {files.length > 0 && (
        <div class="review">
          <nav class="file-tree" aria-label="Changed files">
            <FileTree files={files} remarked={remarked} onPick={(path) => setTarget({ path })} />
          </nav>
          <div class="stack review-files">
            {files.map((file, index) => (
              <File
                key={`${base} ${commit} ${file.path}`}
                task={task}
                list={list}
                file={file}
                isSplit={isSplit}
                isEarly={index < EARLY_FILES}
                target={target?.path === file.path ? target : undefined}
              />
            ))}
          </div>
        </div>
      )}
      <Pager total={matching} pageSize={list.pageSize} />
    </>
  );
}
