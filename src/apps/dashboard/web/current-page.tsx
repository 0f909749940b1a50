import { Compass, TriangleAlert } from "lucide-preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { EmptyState } from "./parts/empty-state.tsx";
import { Loading } from "./parts/loaded.tsx";
import { PageHeader } from "./parts/page-header.tsx";
import { type Match, matchRoute, type Page } from "./routes.ts";

const loaded = new Map<Match["load"], Page>();

/** The path is the key, so that no page shows what it had loaded for another record. */
export function CurrentPage({ path }: { path: string }) {
  const match = matchRoute(path);
  return match ? <LazyPage key={path} {...match} /> : <NotFound path={path} />;
}

function LazyPage({ load, params }: Match) {
  const [Component, setComponent] = useState(() => loaded.get(load));
  const [loadError, setLoadError] = useState<unknown>();
  const [renderError] = useErrorBoundary((error) => console.error(error));

  useEffect(() => {
    load().then(({ default: page }) => {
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
