import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { count } from "../api/attention.ts";
import { CurrentPage } from "./current-page.tsx";
import { useQuery } from "./data.ts";
import { type Connection, goLive } from "./live.ts";
import { Navigation } from "./navigation.tsx";
import { Program } from "./parts/command.tsx";
import { useSurroundings } from "./use-surroundings.ts";

export function App() {
  const { path } = useLocation();
  const [connection, setConnection] = useState<Connection>("connecting");
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  // The first page asks for the overview anyway, and that holds the count.
  const { data, error } = useQuery<typeof count>(path === "/" ? "attention/overview" : "attention/count");
  const { program, hasQueue } = useSurroundings(connection === "disconnected");

  useEffect(() => goLive(setConnection), []);

  // As after a page load, reading starts again from the top. A change of filter moves nothing.
  useLayoutEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  return (
    <div class="shell">
      <a class="button skip-link" href="#main">
        Skip to content
      </a>
      <Navigation path={path} hasQueue={hasQueue} connection={connection} concerns={data?.concerns ?? 0} />
      <main id="main" ref={main} tabIndex={-1}>
        {connection === "disconnected" && error?.code !== "no-token" && (
          <p class="notice tone-warn">
            The server does not answer, so this may be out of date. It catches up when{" "}
            <code>deskmoot dashboard</code> runs again. If that prints another URL, open that one.
          </p>
        )}
        <Program.Provider value={program}>
          <CurrentPage path={path} />
        </Program.Provider>
      </main>
    </div>
  );
}
