import { Keyboard } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { Place } from "./routes.ts";

const SECOND_KEY_MS = 2000;

const OTHER_KEYS = [
  { does: "Search this page", keys: ["/"] },
  { does: "Show these shortcuts", keys: ["?"] },
];

/** Listens for the keys, and is the button that lists them. */
export function Shortcuts({ places }: { places: Place[] }) {
  const { route } = useLocation();
  const dialog = useRef<HTMLDialogElement>(null);
  const placeKeys = places.map(({ label, key }) => ({ does: `Go to ${label}`, keys: ["g", key] }));

  useEffect(() => {
    let goUntil = 0;

    function press(event: KeyboardEvent): void {
      const { key, timeStamp } = event;
      if (!isShortcut(event)) return;

      const place = timeStamp < goUntil && places.find((each) => each.key === key);
      goUntil = key === "g" && !place ? timeStamp + SECOND_KEY_MS : 0;

      if (place) {
        dialog.current?.close();
        route(place.href);
      } else if (key === "?") dialog.current?.showModal();
      else if (key === "/") focusSearch(event);
    }

    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [route, places]);

  return (
    <>
      <button
        type="button"
        class="shortcuts-button"
        title="Keyboard shortcuts"
        aria-label="Keyboard shortcuts"
        onClick={() => dialog.current?.showModal()}
      >
        <Keyboard size={16} />
      </button>
      <dialog ref={dialog} class="card shortcuts" aria-labelledby="shortcuts-title">
        <div class="stack">
          <h2 id="shortcuts-title">Keyboard shortcuts</h2>
          <dl>
            {[...placeKeys, ...OTHER_KEYS].map(({ does, keys }) => (
              <div key={does}>
                <dt>{does}</dt>
                <dd class="row">
                  {keys.map((key, index) => (
                    <kbd key={index}>{key}</kbd>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
      </dialog>
    </>
  );
}

function isShortcut({ ctrlKey, metaKey, altKey, defaultPrevented, target }: KeyboardEvent): boolean {
  const isTyping = target instanceof Element && target.matches("input, select, textarea");
  return !(ctrlKey || metaKey || altKey || defaultPrevented || isTyping);
}

function focusSearch(event: KeyboardEvent): void {
  const search = document.querySelector<HTMLInputElement>("main input[type=search]");
  if (!search) return;

  event.preventDefault();
  search.focus();
  search.select();
}
