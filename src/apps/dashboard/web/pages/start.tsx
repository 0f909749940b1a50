import "./start.css";
import { Paperclip, X } from "lucide-preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { RunReport } from "../../../../engine/report.ts";
import type { BacklogRow } from "../../../../features/backlog/report.ts";
import type { start } from "../../api/decisions.ts";
import type { OutputOf } from "../../api/query.ts";
import { useQuery } from "../data.ts";
import { Acting, ActionButton, ActionForm, useCanAct, useDraft } from "../parts/action.tsx";
import { CommandBox } from "../parts/command.tsx";
import { PageHeader, Section } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { linkTo } from "../parts/url.ts";

type Offer = OutputOf<typeof start>;

export default function Start() {
  const answer = useQuery<typeof start>("decisions/start");
  const canAct = useCanAct();

  return (
    <>
      <PageHeader
        title="Start work"
        summary="An agent works in a worktree of its own, and its change is checked and reviewed."
      />
      {canAct ? <Loaded answer={answer}>{(offer) => <Forms {...offer} />}</Loaded> : <Commands />}
    </>
  );
}

function Commands() {
  return (
    <div class="card padded stack start">
      <p class="muted">This link can only look. In a terminal, in the project's repository:</p>
      <CommandBox command='deskmoot run "<goal>"' />
      <CommandBox command="deskmoot run --ready" />
    </div>
  );
}

function Forms({ projects, agents, limits }: Offer) {
  const [picked, pick] = useDraft("start project");
  const project = projects.includes(picked) ? picked : projects[0];

  return (
    <div class="column start">
      {project === undefined ? (
        <p class="muted">
          The Desk has no project yet, so the work goes to the repository in which the dashboard was started.
        </p>
      ) : (
        <label class="row">
          Project
          <select class="select" value={project} onChange={(event) => pick(event.currentTarget.value)}>
            {projects.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      <GoalForm project={project} agents={agents} limits={limits} />
      {project !== undefined && <Backlog key={project} project={project} />}
    </div>
  );
}

function GoalForm({ project, agents, limits }: Omit<Offer, "projects"> & { project?: string }) {
  const { route } = useLocation();
  const uploads = useContext(Acting);
  const [chosen, setChosen] = useState<string[]>([]);
  const [wanted, setWanted] = useState(1);
  const [plan, setPlan] = useState(false);
  const [files, setFiles] = useState<File[]>([]);

  const fewest = Math.max(1, chosen.length);
  const candidates = Math.max(wanted, fewest);
  const counts = Array.from({ length: limits.candidates }, (_, index) => index + 1).slice(fewest - 1);
  const toggle = (name: string): void =>
    setChosen(chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]);

  function attach(given: FileList | null | undefined, event?: Event): void {
    if (!given?.length) return;
    event?.preventDefault();
    setFiles([...files, ...given]);
  }

  return (
    <Section title="A new goal">
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the button within attaches files too */}
      <div
        class="card padded stack start-goal"
        onPaste={(event) => attach(event.clipboardData?.files, event)}
        onDrop={(event) => attach(event.dataTransfer?.files, event)}
        onDragOver={(event) => event.dataTransfer?.types.includes("Files") && event.preventDefault()}
      >
        <fieldset class="row">
          <legend>Agents</legend>
          {agents.map((name) => (
            <label key={name} class="start-option">
              <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} /> {name}
            </label>
          ))}
          <span class="muted small">With none, the Desk chooses. Each further one makes a candidate.</span>
        </fieldset>
        <div class="row start-options">
          <label class="start-option">
            Candidates
            <select
              class="select"
              value={candidates}
              onChange={(event) => setWanted(Number(event.currentTarget.value))}
            >
              {counts.map((count) => (
                <option key={count}>{count}</option>
              ))}
            </select>
          </label>
          <label class="start-option">
            <input type="checkbox" checked={plan} onChange={() => setPlan(!plan)} /> Plan first
          </label>
        </div>
        <ActionForm<RunReport>
          command="run"
          input={{ repo: project, agent: chosen, candidates: candidates > 1 ? candidates : undefined, plan }}
          files={files}
          field="goal"
          draftKey="start goal"
          label="Goal"
          submit="Start"
          placeholder="What should be done? Paste or drop images here."
          onDone={({ root }) => route(linkTo.job(root))}
        >
          <FileChooser onChoose={attach} />
          <span class="muted small">
            Up to {uploads?.files} files, of {limits.megabytes} MB each and {uploads?.megabytes} MB together.
          </span>
        </ActionForm>
        {files.length > 0 && (
          <ul class="plain-list row" aria-label="Attachments">
            {files.map((file, index) => (
              <Attachment
                key={index}
                file={file}
                remove={() => setFiles(files.filter((each) => each !== file))}
              />
            ))}
          </ul>
        )}
      </div>
    </Section>
  );
}

function FileChooser({ onChoose }: { onChoose(files: FileList | null): void }) {
  const input = useRef<HTMLInputElement>(null);

  function chosen({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    onChoose(currentTarget.files);
    // So that a file which was removed can be chosen again.
    currentTarget.value = "";
  }

  return (
    <>
      <button type="button" class="button" onClick={() => input.current?.click()}>
        <Paperclip size={14} />
        Attach files
      </button>
      <input ref={input} type="file" multiple hidden onChange={chosen} />
    </>
  );
}

const THUMBNAIL_PX = 64;

function Attachment({ file, remove }: { file: File; remove(): void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [isImage, setImage] = useState(false);

  useEffect(() => {
    createImageBitmap(file).then(
      (image) => {
        const side = Math.min(image.width, image.height);
        canvas.current
          ?.getContext("2d")
          ?.drawImage(image, 0, 0, side, side, 0, 0, THUMBNAIL_PX, THUMBNAIL_PX);
        image.close();
        setImage(true);
      },
      // A document has only its name.
      () => setImage(false),
    );
  }, [file]);

  return (
    <li class="start-attachment">
      <canvas ref={canvas} width={THUMBNAIL_PX} height={THUMBNAIL_PX} hidden={!isImage} />
      <span>{file.name}</span>
      <button type="button" class="button" aria-label={`Remove ${file.name}`} onClick={remove}>
        <X size={14} />
      </button>
    </li>
  );
}

function Backlog({ project }: { project: string }) {
  const { route } = useLocation();
  const [isEmpty, setEmpty] = useState(false);

  function begun(rows: BacklogRow[]): void {
    const root = rows[0]?.backlog?.root;
    if (root) route(linkTo.job(root));
    else setEmpty(true);
  }

  return (
    <Section title="The backlog">
      <div class="card padded stack">
        <p class="muted">
          Runs every ready task of {project}, in the order of their dependencies. They land on a new
          integration branch.
        </p>
        <div class="row">
          <ActionButton
            command="run"
            input={{ ready: true, repo: project }}
            label="Run the ready tasks"
            onDone={begun}
          />
        </div>
        {isEmpty && <p role="status">No task of {project} is ready.</p>}
      </div>
    </Section>
  );
}
