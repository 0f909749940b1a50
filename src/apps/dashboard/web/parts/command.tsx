import { Check, Copy } from "lucide-preact";
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";

const CONFIRMATION_MS = 2000;

/** What stands for `deskmoot` in a command, so that it reaches the Desk that is shown. */
export const Program = createContext("deskmoot");

export function Command({ command: plain }: { command: string }) {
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
