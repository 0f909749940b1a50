import { Keyboard, KeyRound, LoaderCircle, Monitor, Moon, Radio, Sun, Unplug } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { Connection } from "./live.ts";
import { NotificationSwitch } from "./notifications.tsx";
import { formatCount } from "./parts/format.tsx";
import { type NavigationItem, PLACES } from "./routes.ts";

const SECOND_KEY_MS = 2000;

const OTHER_KEYS = [
  { does: "Search this page", keys: ["/"] },
  { does: "Show these shortcuts", keys: ["?"] },
];

/** Listens for the keys, and is the button that lists them. */
function Shortcuts({ places }: { places: NavigationItem[] }) {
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

const CONNECTIONS = {
  connecting: { Icon: LoaderCircle, word: "Connecting", tone: "idle" },
  live: { Icon: Radio, word: "Live", tone: "good" },
  disconnected: { Icon: Unplug, word: "Disconnected", tone: "bad" },
  refused: { Icon: KeyRound, word: "No access", tone: "bad" },
};

const WITHOUT_FLEET = PLACES.filter(({ href }) => href !== "/fleet");

interface Props {
  path: string;
  hasQueue: boolean;
  connection: Connection;
  concerns: number;
}

export function Navigation({ path, hasQueue, connection, concerns }: Props) {
  const { Icon: ConnectionIcon, word, tone } = CONNECTIONS[connection];
  const places = hasQueue ? PLACES : WITHOUT_FLEET;
  const section = `/${path.split("/")[1]}`;

  return (
    <header class="sidebar">
      <a class="brand" href="/">
        <Mark />
        Deskmoot
      </a>

      <nav aria-label="Main">
        {places.map(({ href, label, Icon, key }) => (
          <a
            key={href}
            href={href}
            title={`${label} (g, then ${key})`}
            aria-current={href === section ? "page" : undefined}
          >
            <Icon size={16} />
            <span>{label}</span>
            {href === "/" && concerns > 0 && <span class="attention-count">{formatCount(concerns)}</span>}
          </a>
        ))}
      </nav>

      <div class="sidebar-foot">
        <span class={`connection tone-${tone}`} role="status">
          <ConnectionIcon size={14} />
          {word}
        </span>
        {"Notification" in window && <NotificationSwitch />}
        <Shortcuts places={places} />
        <ThemeSwitch />
      </div>
    </header>
  );
}

/** Three seats round a desk. */
function Mark() {
  return (
    <svg class="mark" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true">
      <rect width="24" height="24" rx="7" />
      <circle cx="12" cy="13" r="3.2" />
      <circle cx="12" cy="6" r="1.9" />
      <circle cx="5.9" cy="16.5" r="1.9" />
      <circle cx="18.1" cy="16.5" r="1.9" />
    </svg>
  );
}

const THEMES = ["system", "light", "dark"] as const;
type Theme = (typeof THEMES)[number];

const KEY = "deskmoot-theme";

function storedTheme(): Theme {
  return THEMES.find((theme) => theme === localStorage.getItem(KEY)) ?? "system";
}

function chooseTheme(theme: Theme): void {
  localStorage.setItem(KEY, theme);
  applyTheme();
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

const LOOKS = {
  system: { Icon: Monitor, label: "System theme" },
  light: { Icon: Sun, label: "Light theme" },
  dark: { Icon: Moon, label: "Dark theme" },
};

function ThemeSwitch() {
  const [current, setCurrent] = useState(storedTheme);

  useEffect(() => {
    const followOtherTab = (): void => {
      applyTheme();
      setCurrent(storedTheme());
    };
    addEventListener("storage", followOtherTab);
    return () => removeEventListener("storage", followOtherTab);
  }, []);

  function choose(theme: Theme): void {
    chooseTheme(theme);
    setCurrent(theme);
  }

  return (
    <div class="theme-switch">
      {THEMES.map((theme) => {
        const { Icon, label } = LOOKS[theme];
        return (
          <button
            key={theme}
            type="button"
            title={label}
            aria-label={label}
            aria-pressed={theme === current}
            onClick={() => choose(theme)}
          >
            <Icon size={14} />
          </button>
        );
      })}
    </div>
  );
}
