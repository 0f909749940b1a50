import { BellOff, BellRing } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { waiting } from "../api/attention.ts";
import { useQuery } from "./data.ts";

const KEY = "deskmoot-notify";

/** More than this at once make one notification. */
const MOST_SINGLE = 3;

function isWanted(): boolean {
  return localStorage.getItem(KEY) === "on" && Notification.permission === "granted";
}

/** The browser is asked for its permission only when this is pressed. */
export function NotificationSwitch() {
  const [isOn, setOn] = useState(isWanted);
  const [isDenied, setDenied] = useState(false);
  useNotifications(isOn);

  useEffect(() => {
    const followOtherTab = (): void => setOn(isWanted());
    addEventListener("storage", followOtherTab);
    return () => removeEventListener("storage", followOtherTab);
  }, []);

  async function toggle(): Promise<void> {
    const wants = !isOn && (await Notification.requestPermission()) === "granted";
    localStorage.setItem(KEY, wants ? "on" : "off");
    setDenied(!isOn && !wants);
    setOn(wants);
  }

  const label = "Notify me when something needs me";
  return (
    <>
      <button
        type="button"
        class="notify-button"
        title={label}
        aria-label={label}
        aria-pressed={isOn}
        onClick={toggle}
      >
        {isOn ? <BellRing size={16} /> : <BellOff size={16} />}
      </button>
      {isDenied && (
        <p class="notice tone-warn" role="alert">
          Allow notifications in the browser's settings for this site.
        </p>
      )}
    </>
  );
}

/** Tells of what begins to wait from now on. The tag keeps several tabs from telling the same thing. */
function useNotifications(isOn: boolean): void {
  const { route } = useLocation();
  const { data } = useQuery<typeof waiting>(
    isOn ? "attention/waiting" : undefined,
    {},
    { whileHidden: true },
  );
  const known = useRef<Set<string> | undefined>(undefined);

  function notify(title: string, body: string, tag: string): void {
    new Notification(title, { body, tag }).onclick = () => {
      focus();
      route("/");
    };
  }

  useEffect(() => {
    if (!isOn) known.current = undefined;
    if (!data) return;

    const before = known.current;
    const fresh = data.filter(({ key }) => before && !before.has(key));
    known.current = new Set(data.map(({ key }) => key));

    if (fresh.length > MOST_SINGLE) notify(`${fresh.length} more things need you`, "", "many");
    else for (const { key, title, reason } of fresh) notify(`Needs you: ${title}`, reason, key);
  }, [data, isOn]);
}
