import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { CurrentPage } from "./current-page.tsx";
import { type Connection, goLive } from "./live.ts";
import { Navigation } from "./navigation.tsx";

export function App() {
  const { path } = useLocation();
  const [connection, setConnection] = useState<Connection>("connecting");
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);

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
      <Navigation path={path} connection={connection} />
      <main id="main" ref={main} tabIndex={-1}>
        {connection === "disconnected" && (
          <p class="notice tone-warn">
            The server does not answer, so this may be out of date. It catches up when{" "}
            <code>deskmoot dashboard</code> runs again.
          </p>
        )}
        <CurrentPage path={path} />
      </main>
    </div>
  );
}
