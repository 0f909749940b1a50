import { useEffect } from "preact/hooks";

const KEYS = {
  "] [": "next or previous file",
  "n p": "next or previous change",
  "↓ ↑": "line by line",
  c: "comment",
  v: "side by side",
  r: "your review",
};

const FILES = ".diff-file > summary";
/** A file whose lines are not on the page is a stop too, so that none is passed over. */
const CHANGES = "[data-change], .diff-file:not(:has(.diff-line)) > summary";

export function moveTo(
  element: HTMLElement | null | undefined,
  block: ScrollLogicalPosition = "center",
): void {
  element?.focus({ preventScroll: true });
  // A file's heading sticks to the screen, so it is not always where the file begins.
  if (element?.matches(FILES)) element.parentElement?.scrollIntoView();
  else element?.scrollIntoView({ block });
}

function neighbour(selector: string, step: 1 | -1): HTMLElement | undefined {
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  const here = document.activeElement;
  if (!here?.closest(".review-files"))
    return all.find((each) => each.getBoundingClientRect().bottom > 0) ?? all.at(-1);

  const lies = (where: number) => (each: Element) => here.compareDocumentPosition(each) & where;
  return step > 0
    ? all.find(lies(Node.DOCUMENT_POSITION_FOLLOWING))
    : all.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING));
}

/** Listens for the keys of the diff, and lists them. */
export function Keys({ canComment, switchLayout }: { canComment: boolean; switchLayout(): void }) {
  useEffect(() => {
    let previous = "";

    function press(event: KeyboardEvent): void {
      const { key, ctrlKey, metaKey, altKey, target } = event;
      // After `g`, a key names a page. Some keyboards need AltGr or Option for a bracket.
      const isTaken = previous === "g" || metaKey || (ctrlKey !== altKey && !(altKey && "[]".includes(key)));
      previous = key;
      if (isTaken || !(target instanceof HTMLElement) || target.closest("input, select, textarea, dialog"))
        return;

      const line = target.closest(".diff-line");
      const column = line?.matches(".diff-pair > :first-child")
        ? ":first-child"
        : ":not(.diff-pair > :first-child)";
      const comment = () => line?.querySelector("button")?.click();
      const actions: Record<string, (() => void) | false> = {
        "]": () => moveTo(neighbour(FILES, 1)),
        "[": () => moveTo(neighbour(FILES, -1)),
        n: () => moveTo(neighbour(CHANGES, 1)),
        p: () => moveTo(neighbour(CHANGES, -1)),
        v: switchLayout,
        r: () => moveTo(document.getElementById("feedback")),
        c: comment,
        Enter: target === line && comment,
        ArrowDown: line !== null && (() => moveTo(neighbour(`.diff-line${column}`, 1), "nearest")),
        ArrowUp: line !== null && (() => moveTo(neighbour(`.diff-line${column}`, -1), "nearest")),
      };

      const action = actions[key];
      if (!action) return;
      event.preventDefault();
      action();
    }

    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [switchLayout]);

  return (
    <ul class="plain-list review-keys muted small" aria-label="Keys of the diff">
      {Object.entries(KEYS)
        .filter(([keys]) => canComment || (keys !== "c" && keys !== "r"))
        .map(([keys, does]) => (
          <li key={keys}>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
            {does}
          </li>
        ))}
    </ul>
  );
}
