import { Compass, KeyRound, TriangleAlert } from "lucide-preact";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import type { count } from "../api/attention.ts";
import type { OutputOf } from "../api/query.ts";
import type { show } from "../api/surroundings.ts";
import type { Access } from "../server/app.ts";
import { useQuery } from "./data.ts";
import { type Connection, goLive } from "./live.ts";
import { Navigation } from "./navigation.tsx";
import { Acting } from "./parts/action.tsx";
import { Program } from "./parts/command.tsx";
import { PageHeader } from "./parts/layout.tsx";
import { EmptyState, Loading } from "./parts/loaded.tsx";
import { useScrollMemory } from "./parts/scroll.ts";
import { fetchAccess, fetchQuery, hasActToken, loadScript } from "./request.ts";
import { type Match, matchRoute, type PageComponent } from "./routes.ts";
import { setTitle } from "./title.ts";

const loaded = new Map<Match["load"], PageComponent>();

/** The path is the key, so that no page shows what it had loaded for another record. */
function CurrentPage({ path }: { path: string }) {
  const match = matchRoute(path);
  return match ? <LazyPage key={path} {...match} /> : <NotFound path={path} />;
}

function LazyPage({ load, params }: Match) {
  const [Component, setComponent] = useState(() => loaded.get(load));
  const [loadError, setLoadError] = useState<unknown>();
  const [renderError] = useErrorBoundary((error) => console.error(error));

  useEffect(() => {
    loadScript(load).then(({ default: page }) => {
      loaded.set(load, page);
      setComponent(() => page);
    }, setLoadError);
  }, [load]);

  if (loadError || renderError) return <Broken error={loadError ?? renderError} />;
  return Component ? <Component {...params} /> : <Loading />;
}

function NotFound({ path }: { path: string }) {
  return (
    <>
      <PageHeader title="Not found" />
      <EmptyState title="There is no such page" icon={Compass}>
        <p>
          Nothing is at <code>{path}</code>. <a href="/">See what needs attention</a>.
        </p>
      </EmptyState>
    </>
  );
}

function Broken({ error }: { error: unknown }) {
  return (
    <>
      <PageHeader title="This page did not load">
        <button type="button" class="button" onClick={() => location.reload()}>
          Reload
        </button>
      </PageHeader>
      <EmptyState title="The server may have stopped, or been updated" icon={TriangleAlert} tone="warn">
        <p role="alert">{String(error)}</p>
      </EmptyState>
    </>
  );
}

function NoAccess() {
  return (
    <>
      <PageHeader title="No access" />
      <EmptyState title="This browser does not have the dashboard's token" icon={KeyRound} tone="warn">
        <p role="alert">
          Either it never had one, or the dashboard was started with a new token. Open the whole URL that{" "}
          <code>deskmoot dashboard</code> prints.
        </p>
      </EmptyState>
    </>
  );
}

export function App() {
  const { path } = useLocation();
  const [connection, setConnection] = useState<Connection>("connecting");
  const main = useRef<HTMLElement>(null);
  // The first page asks for the overview anyway, and that holds the count.
  const { data, error } = useQuery<typeof count>(
    path === "/" ? "attention/overview" : "attention/count",
    {},
    { whileHidden: true },
  );
  const isRefused = connection === "refused" || error?.code === "no-token";
  const { program, hasQueue, uploads } = useSurroundings(connection === "disconnected" || isRefused);
  const concerns = isRefused ? 0 : (data?.concerns ?? 0);

  useEffect(() => goLive(setConnection), []);
  useEffect(() => setTitle({ concerns }), [concerns]);

  useScrollMemory(main);

  return (
    <div class="shell">
      <a class="button skip-link" href="#main">
        Skip to content
      </a>
      <Navigation path={path} hasQueue={hasQueue} connection={connection} concerns={concerns} />
      <main id="main" ref={main} tabIndex={-1}>
        {connection === "disconnected" && !isRefused && (
          <p class="notice tone-warn">
            The server does not answer, so this may be out of date. It catches up when{" "}
            <code>deskmoot dashboard</code> runs again. If that prints another URL, open that one.
          </p>
        )}
        <Program.Provider value={program}>
          <Acting.Provider value={uploads}>
            {isRefused ? <NoAccess /> : <CurrentPage path={path} />}
          </Acting.Provider>
        </Program.Provider>
      </main>
    </div>
  );
}

type Surroundings = OutputOf<typeof show> & Partial<Pick<Access, "uploads">>;

async function fetchSurroundings(): Promise<Surroundings> {
  const [shown, { uploads }] = await Promise.all([
    fetchQuery<typeof show>("surroundings/show"),
    fetchAccess(),
  ]);
  return { ...shown, uploads: hasActToken() ? uploads : undefined };
}

/** Asked once, and again only after the server was away, since another may have taken its place. */
function useSurroundings(isAway: boolean): Surroundings {
  const [surroundings, setSurroundings] = useState<Surroundings>({ program: "deskmoot", hasQueue: false });

  useEffect(() => {
    // A failure shows in the page's own query.
    if (!isAway) fetchSurroundings().then(setSurroundings, () => {});
  }, [isAway]);

  return surroundings;
}
