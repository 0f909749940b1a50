import { Check, Copy } from "lucide-preact";
import { createContext, Fragment } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";

const CONFIRMATION_MS = 2000;

/** What stands for `deskmoot` in a command, so that it reaches the Desk that is shown. */
export const Program = createContext("deskmoot");

export function CommandBox({ command: plain }: { command: string }) {
  const program = useContext(Program);
  const command = plain.replace(/(?<=^|&& )deskmoot(?= )/g, () => program);
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<"Copied" | "Selected">();

  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(): Promise<void> {
    if (!code.current) return;
    try {
      // What is shown, so that no control character is pasted into a terminal.
      await navigator.clipboard.writeText(code.current.textContent);
      setOutcome("Copied");
    } catch {
      getSelection()?.selectAllChildren(code.current);
      setOutcome("Selected");
    }
  }

  return (
    <div class="command">
      <code ref={code}>{command}</code>
      <button type="button" onClick={copy} aria-label={`Copy ${command}`}>
        {outcome ? <Check size={14} /> : <Copy size={14} />}
        <span aria-live="polite">{outcome ?? "Copy"}</span>
      </button>
    </div>
  );
}

/** The ways forward that a hint offers, each command by itself so that it can be pasted. */
export function Hint({ text }: { text: string }) {
  return (
    <>
      {waysOn(text).map(({ words, command }) => (
        <Fragment key={`${words} ${command}`}>
          {words && <p class="muted small">{words}</p>}
          {command && <CommandBox command={command} />}
        </Fragment>
      ))}
    </>
  );
}

export function Commit({ id }: { id: string }) {
  return <code title={id}>{id.slice(0, 7)}</code>;
}

/** Reasons put commands in backticks. They are no Markdown, so nothing else is read into them. */
export function withCode(text: string) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

interface WayOn {
  words?: string;
  command?: string;
}

const BETWEEN_WAYS = /\n|[,.;] (?=or\b[^:"'\n]{0,200}:? deskmoot )/i;
const OPTIONAL_END = / \[[^[\]]*\]$/;
const COMMAND = /^(?:(.*?:|or) )??((?:deskmoot|git|gh) .*)$/i;

/** A hint may offer several commands, with words between them. Only a command is fit to be pasted. */
export function waysOn(hint: string): WayOn[] {
  return hint.split(BETWEEN_WAYS).flatMap((part): WayOn[] => {
    const text = part.trim();
    const [, words, command] = COMMAND.exec(text) ?? [];
    // A sentence may start with the program's name too.
    if (command && /^[a-z]/.test(command)) return [{ words, command: command.replace(OPTIONAL_END, "") }];
    return text ? [{ words: text }] : [];
  });
}
