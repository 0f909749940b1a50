import { LoaderCircle, Radio, Unplug } from "lucide-preact";
import type { Connection } from "./live.ts";
import { formatCount } from "./parts/format.ts";
import { PLACES } from "./routes.ts";
import { Shortcuts } from "./shortcuts.tsx";
import { ThemeSwitch } from "./theme-switch.tsx";

const CONNECTIONS = {
  connecting: { Icon: LoaderCircle, word: "Connecting", tone: "idle" },
  live: { Icon: Radio, word: "Live", tone: "good" },
  disconnected: { Icon: Unplug, word: "Disconnected", tone: "bad" },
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
