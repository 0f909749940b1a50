import "./actions.css";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { RunReport } from "../../../../engine/report.ts";
import type { Asking, Decision, Decisions } from "../../../../features/status/decisions.ts";
import type { run } from "../../api/decisions.ts";
import type { ActionName } from "../../server/actions.ts";
import { useQuery } from "../data.ts";
import { ActionButton, ActionError, ActionForm, useCanAct, useDraft } from "../parts/action.tsx";
import { CommandBox, Commit, Hint, withCode } from "../parts/command.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { linkTo } from "../parts/url.ts";
import type { QueryError } from "../request.ts";
import { WORDING } from "./wording.ts";

/** A task, a run, or a message that wants a result. */
export type Subject = { project: string; id: string } | { run: string } | { message: string; from?: string };

const FOLDED_SUMMARY = 400;

function useDecisions(subject: Subject) {
  const isRun = "run" in subject;
  const name = isRun ? "run" : "message" in subject ? "mail" : "task";
  return useQuery<typeof run>(`decisions/${name}`, isRun ? { id: subject.run } : subject);
}

interface Props {
  subject: Subject;
  /** Why the work has stopped. An agent's questions take its place. */
  children?: ComponentChildren;
  /** Stands in where nothing is on offer. */
  otherwise?: ComponentChildren;
  /** The page shows the task's diff. Only there can a person overrule the gate. */
  showsChange?: boolean;
  /** Told of each refusal, and of nothing after a success, by a list that may drop this entry meanwhile. */
  onAnswer?(refusal: QueryError | undefined): void;
}

/** What a person can do next: as buttons, or for one who may only look, as commands to copy. */
export function Decide({ subject, children, otherwise, showsChange, onAnswer }: Props) {
  const { data, error } = useDecisions(subject);
  const canAct = useCanAct();
  const frame = useRef<HTMLDivElement>(null);
  const { decisions = [], asks, plan, advice }: Partial<Decisions> = data ?? {};
  const landing = showsChange ? undefined : decisions.find(({ command }) => command === "task land");
  const offered = decisions.filter(({ kind }) => showsChange || kind !== "accept");

  function choose(answer: string): void {
    const box = frame.current?.querySelector("textarea");
    if (!box) return;
    box.value = [box.value.trimEnd(), answer].filter(Boolean).join("\n");
    box.dispatchEvent(new Event("input"));
    box.focus();
  }

  return (
    <div ref={frame} class="stack decide" aria-busy={!data && !error}>
      {asks?.length
        ? asks.map((asking) => <Questions key={asking.job} {...asking} choose={canAct && choose} />)
        : children}
      {plan && <LongText text={plan} />}
      {advice && <Hint text={advice} />}
      {landing?.input.task && (
        <p class="small">
          <a href={linkTo.taskNamed(landing.input.task)}>
            {landing.kind === "accept" ? "Read the change, to accept it all the same" : "Read the change"}
          </a>
        </p>
      )}
      {canAct && <Controls decisions={offered} subject={subject} onAnswer={onAnswer} />}
      {!canAct && decisions.map((decision) => <Typed key={keyOf(decision)} decision={decision} />)}
      {(data || error) && decisions.length === 0 && !advice && otherwise}
    </div>
  );
}

function LongText({ text }: { text: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div class="decide-text" tabIndex={0}>
      <Markdown text={text} />
    </div>
  );
}

function Questions({
  agent,
  summary,
  questions,
  choose,
}: Asking & { choose: false | ((answer: string) => void) }) {
  const isLong = summary !== undefined && summary.length > FOLDED_SUMMARY;

  return (
    <div class="stack decide-questions">
      <p class="small">
        <strong>{agent}</strong> asks:
      </p>
      {summary && !isLong && <Markdown text={summary} />}
      {questions.map(({ prompt, choices }, index) => (
        <div key={index} class="stack">
          <Markdown text={prompt} />
          {choices.length > 0 && (
            <ul class="plain-list row" aria-label="Choices">
              {choices.map(({ choice, answer }) => (
                <li key={choice}>
                  {choose ? (
                    <button type="button" class="button" onClick={() => choose(answer)}>
                      {choice}
                    </button>
                  ) : (
                    <span class="count">{choice}</span>
                  )}
                </li>
              ))}
            </ul>
          )}
        </div>
      ))}
      {isLong && (
        <details>
          <summary class="small">What it said before that</summary>
          <LongText text={summary} />
        </details>
      )}
    </div>
  );
}

function Typed({ decision }: { decision: Decision }) {
  const { kind, line } = decision;
  return (
    <div class="decide-command">
      <span class="muted small">{kind === "steer" ? WORDING.steer.box : WORDING[kind].button}</span>
      <CommandBox command={line} />
    </div>
  );
}

function keyOf({ kind, input }: Decision): string {
  return `${kind} ${input.from ?? ""}`;
}

/** Words for an agent share one draft, so those typed for a run that has since stopped show in the next box. */
function draftKeyOf(decision: Decision | undefined, about: string): string {
  const isOwn = decision && ["accept", "revert", "reply"].includes(decision.kind);
  return `${isOwn ? keyOf(decision) : "words"} ${about}`;
}

function Controls({ decisions, subject, onAnswer }: Props & { decisions: Decision[] }) {
  const about = decisions.find(({ input }) => input.task)?.input.task ?? Object.values(subject).join("/");
  const [unsent] = useDraft(draftKeyOf(undefined, about));
  const [opened, setOpened] = useState<string>();
  const [refusal, setRefusal] = useState<QueryError>();
  const [done, setDone] = useState<{ text: string }>();
  const frame = useRef<HTMLDivElement>(null);
  const status = useRef<HTMLParagraphElement>(null);
  const offered = decisions.map(keyOf).join();

  useEffect(() => {
    if (opened) frame.current?.querySelector("textarea")?.focus();
  }, [opened]);
  // The button that had the keyboard's focus may be gone.
  useEffect(() => {
    if (done && document.activeElement === document.body) status.current?.focus({ preventScroll: true });
  }, [done, offered]);

  const propsOf = (decision: Decision) => {
    const { confirm, tone } = WORDING[decision.kind];
    return {
      command: decision.command as ActionName,
      input: decision.input,
      saw: decision.saw,
      confirm: confirm?.(decision),
      tone,
      onRefused: (error: QueryError) => {
        setDone(undefined);
        setRefusal(error);
        onAnswer?.(error);
      },
      onDone: ({ outcome, reason }: Partial<RunReport>) => {
        const hasStopped = outcome === "failed" || outcome === "paused";
        setDone({ text: (hasStopped && reason) || WORDING[decision.kind].done });
        setRefusal(undefined);
        onAnswer?.(undefined);
        setOpened(undefined);
      },
    };
  };

  const written = decisions.filter(({ words }) => words);
  const form =
    written.find((decision) => keyOf(decision) === opened) ??
    written.find(({ kind }) => WORDING[kind].form === "open") ??
    written.find(
      (each) => unsent && opened === undefined && draftKeyOf(each, about) === draftKeyOf(undefined, about),
    );

  const buttons = decisions.flatMap((decision) => {
    const { button, form: style, tone = "" } = WORDING[decision.kind];
    const key = keyOf(decision);
    const direct = <ActionButton key={key} {...propsOf(decision)} label={button} />;
    if (!decision.words) return [direct];
    if (style === "open" || decision === form) return [];

    const opener = (
      <button
        key={`${key} opener`}
        type="button"
        class={`button ${style ? "" : tone}`}
        onClick={() => setOpened(key)}
      >
        {style ? `${button} with instructions` : button}
        {decision.input.from && ` as ${decision.input.from}`}…
      </button>
    );
    return style ? [direct, opener] : [opener];
  });

  const landing = decisions.find(({ command }) => command === "task land");
  const strandedWords = unsent && !form && opened === undefined;

  return (
    <div ref={frame} class="stack decide-controls">
      {form?.words && (
        <ActionForm
          key={keyOf(form)}
          {...propsOf(form)}
          field={form.words.field}
          optional={!form.words.required}
          draftKey={draftKeyOf(form, about)}
          label={WORDING[form.kind].box ?? ""}
          submit={WORDING[form.kind].button}
        >
          {WORDING[form.kind].form !== "open" && (
            <button type="button" class="button" onClick={() => setOpened("")}>
              Not now
            </button>
          )}
        </ActionForm>
      )}
      {buttons.length > 0 && <div class="row">{buttons}</div>}
      {landing?.saw.commit && (
        <p class="muted small">
          What would land on <code>{landing.target}</code> is <Commit id={landing.saw.commit} />.
        </p>
      )}
      {/* Held here, since a refusal often comes with the change that takes its button away. */}
      <ActionError error={refusal} />
      {strandedWords && decisions.length > 0 && <p class="muted small decide-advice">Not sent: {unsent}</p>}
      {done && (
        <p ref={status} class="muted small decide-advice" role="status" tabIndex={-1}>
          {withCode(done.text)}
        </p>
      )}
    </div>
  );
}
