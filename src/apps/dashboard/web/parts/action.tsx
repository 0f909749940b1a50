import "./action.css";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useId, useRef, useState } from "preact/hooks";
import type { Seen } from "../../../../engine/seen.ts";
import type { ActionName } from "../../server/actions.ts";
import { postAction, QueryError } from "../request.ts";
import { Hint, withCode } from "./command.tsx";

/** What the server lets this browser upload. Absent where it may only look. */
export const Acting = createContext<{ files: number; megabytes: number } | undefined>(undefined);

export function useCanAct(): boolean {
  return useContext(Acting) !== undefined;
}

type Input = Record<string, unknown>;

interface Extras {
  saw?: Seen;
  files?: File[];
}

interface Action<Output> {
  /** Gives the command's output, or nothing if it was refused. It never rejects. */
  send(input: Input, extras?: Extras): Promise<Output | undefined>;
  pending: boolean;
  error?: QueryError;
  output?: Output;
  /** What the command would have warned of on a terminal. */
  warnings?: string[];
}

/** The second click of a pair may come after the answer to the first. */
const DOUBLE_CLICK_MS = 1000;
const MB = 1024 * 1024;

export function useAction<Output = unknown>(
  command: ActionName,
  onRefused?: (error: QueryError) => void,
): Action<Output> {
  const limits = useContext(Acting);
  const [state, setState] = useState<Omit<Action<Output>, "send">>({ pending: false });
  const isSending = useRef(false);

  async function send(input: Input, { saw, files = [] }: Extras = {}): Promise<Output | undefined> {
    if (isSending.current) return undefined;
    isSending.current = true;
    setState({ pending: true });

    try {
      const bytes = files.reduce((sum, { size }) => sum + size, 0);
      if (limits && (files.length > limits.files || bytes > limits.megabytes * MB)) {
        const message = `The page takes up to ${limits.files} files, of ${limits.megabytes} MB together.`;
        throw new QueryError(413, "too-large", message, "Attach fewer or smaller files.");
      }
      const encoded = await Promise.all(files.map(encode));
      const { output, warnings } = await postOnce<Output>({ command, input, saw, files: encoded });
      setState({ pending: false, output, warnings });
      return output;
    } catch (error) {
      setState({ pending: false, error: onRefused ? undefined : (error as QueryError) });
      onRefused?.(error as QueryError);
      return undefined;
    } finally {
      isSending.current = false;
    }
  }

  return { ...state, send };
}

/** The same request keeps its id until it is answered, through a reload too, so the server knows a repeat. */
async function postOnce<Output>(request: Input): Promise<{ output: Output; warnings: string[] }> {
  // Feedback that arrived starts a run, so its repeat has seen another. An answer belongs to its question.
  const intent = request.command === "run" ? { ...request, saw: undefined } : request;
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(intent)));
  const key = `deskmoot-action:${new Uint32Array(hash).join("-")}`;
  const id = sessionStorage.getItem(key) ?? crypto.randomUUID();
  sessionStorage.setItem(key, id);

  try {
    const answer = JSON.parse(await postAction(JSON.stringify({ id, ...request })));
    setTimeout(() => sessionStorage.removeItem(key), DOUBLE_CLICK_MS);
    return answer;
  } catch (error) {
    if ((error as QueryError).code !== "unreachable") sessionStorage.removeItem(key);
    throw error;
  }
}

function encode(file: File): Promise<{ name: string; data: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).replace(/^.*,/s, "") });
    reader.onerror = () => reject(new QueryError(0, "unreadable", `${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export function ActionError({ error }: { error: QueryError | undefined }) {
  if (!error) return null;

  return (
    <div class="action-error stack tone-bad" role="alert">
      <p class="notice">{withCode(error.message)}</p>
      {error.code === "unreachable" ? (
        <p class="muted small">Try again once it is back. If this did arrive, it is not done twice.</p>
      ) : (
        error.hint && <Hint text={error.hint} />
      )}
    </div>
  );
}

function ActionWarnings({ warnings = [] }: { warnings: string[] | undefined }) {
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} class="action-error notice tone-warn" role="status">
          {withCode(warning)}
        </p>
      ))}
    </>
  );
}

/** Text that outlasts a reload. An empty one is forgotten. */
export function useDraft(draftKey: string): [string, (text: string) => void] {
  const key = `deskmoot-draft:${draftKey}`;
  const [typed, setTyped] = useState<{ key: string; text: string }>();

  function keep(text: string): void {
    setTyped({ key, text });
    if (text) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  }
  return [typed?.key === key ? typed.text : (localStorage.getItem(key) ?? ""), keep];
}

interface ActionProps<Output> extends Extras {
  command: ActionName;
  input: Input;
  /** A question to ask first, for what cannot be undone. */
  confirm?: string;
  tone?: "primary" | "danger";
  disabled?: boolean;
  onDone?(output: Output): void;
  /** The caller shows the refusal, as it may take the control away meanwhile. */
  onRefused?(error: QueryError): void;
}

/** What is confirmed is what was on show when the question was put, whatever the page has learnt since. */
function useConfirmed<Output>({ command, confirm, saw, files, onDone, onRefused }: ActionProps<Output>) {
  const { send, pending, error, warnings } = useAction<Output>(command, onRefused);
  const [asked, setAsked] = useState<{ question: string; go(): void }>();

  function begin(input: Input, after?: () => void): void {
    const go = async (): Promise<void> => {
      const output = await send(input, { saw, files });
      if (output === undefined) return;
      after?.();
      onDone?.(output);
    };
    if (pending) return;
    if (confirm) setAsked({ question: confirm, go });
    else void go();
  }

  const feedback = (
    <>
      {asked && <Confirmation {...asked} close={() => setAsked(undefined)} />}
      <ActionError error={error} />
      <ActionWarnings warnings={warnings} />
    </>
  );
  return { begin, pending, feedback };
}

function Confirmation({ question, go, close }: { question: string; go(): void; close(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);

  function agree({ detail: clicks }: MouseEvent): void {
    // The second half of the double click that opened the question is no answer to it.
    if (clicks > 1) return;
    dialog.current?.close();
    go();
  }

  return (
    <dialog ref={dialog} class="card padded confirmation" aria-labelledby={id} onClose={close}>
      <div class="stack">
        <p id={id}>{question}</p>
        <div class="row">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button type="button" class="button primary" onClick={agree}>
            Confirm
          </button>
        </div>
      </div>
    </dialog>
  );
}

interface ButtonProps<Output> extends ActionProps<Output> {
  /** The button's words, unless it has children. */
  label?: string;
  children?: ComponentChildren;
}

export function ActionButton<Output = unknown>(props: ButtonProps<Output>) {
  const { input, tone = "", disabled, label, children } = props;
  const { begin, pending, feedback } = useConfirmed(props);
  if (!useCanAct()) return null;

  return (
    <>
      {/* Not disabled while it waits, which would take the keyboard's focus away. */}
      <button
        type="button"
        class={`button ${tone}`}
        disabled={disabled}
        aria-disabled={pending}
        onClick={({ detail: clicks }) => clicks < 2 && begin(input)}
      >
        {children ?? label}
      </button>
      {feedback}
    </>
  );
}

interface FormProps<Output> extends ActionProps<Output> {
  /** The command's field that takes the text. */
  field: string;
  draftKey: string;
  /** Names the text box, and the button too unless `submit` does. */
  label: string;
  submit?: string;
  placeholder?: string;
  /** It may be sent with no text. */
  optional?: boolean;
  /** Beside the button. */
  children?: ComponentChildren;
}

export function ActionForm<Output = unknown>(props: FormProps<Output>) {
  const { input, field, draftKey, label, submit = label, placeholder, optional, tone = "primary" } = props;
  const { begin, pending, feedback } = useConfirmed(props);
  const [text, setText] = useDraft(draftKey);
  const id = useId();
  if (!useCanAct()) return null;

  const isEmpty = text.trim() === "";
  const isBarred = props.disabled || (isEmpty && !optional);

  function send(event: Event): void {
    event.preventDefault();
    if (!isBarred) begin({ ...input, [field]: isEmpty ? undefined : text }, () => setText(""));
  }

  return (
    <form class="action-form stack" onSubmit={send}>
      <label for={id}>{label}</label>
      <textarea
        id={id}
        rows={3}
        dir="auto"
        value={text}
        placeholder={placeholder}
        readOnly={pending}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && send(event)}
      />
      <div class="row">
        <button type="submit" class={`button ${tone}`} disabled={isBarred} aria-disabled={pending}>
          {submit}
        </button>
        {props.children}
      </div>
      {feedback}
    </form>
  );
}
