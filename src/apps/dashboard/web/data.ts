import { useEffect, useState } from "preact/hooks";
import type { OutputOf } from "../api/query.ts";
import { onChange, streamOpening } from "./live.ts";
import { fetchText, type Params, type QueryError, queryUrl } from "./request.ts";

export interface QueryState<Data> {
  /** Absent until the first answer. While other parameters load, it is the answer before. */
  data?: Data;
  error?: QueryError;
}

interface Watch {
  answer?: QueryState<unknown>;
  readers: Set<(answer: QueryState<unknown>) => void>;
  refresh(): void;
  stop(): void;
}

/** A hidden tab holds no stream, so what it must know even then is polled. */
const HIDDEN_POLL_MS = 10_000;

/** By URL, so that components that ask the same thing share one request. */
const watches = new Map<string, Watch>();

/**
 * A query's answer, asked again whenever the Desk changes: `useQuery<typeof list>("jobs/list", { q })`.
 * Empty parameters are left out, and with no name nothing is asked.
 */
export function useQuery<Query>(
  name: string | undefined,
  params: Params = {},
  { whileHidden = false } = {},
): QueryState<OutputOf<Query>> {
  const url = name && queryUrl(name, params);
  const [answer, setAnswer] = useState<QueryState<unknown>>(() => watches.get(url ?? "")?.answer ?? {});

  useEffect(() => {
    if (!url) return;

    const watch = watches.get(url) ?? startWatch(url);
    watches.set(url, watch);
    watch.readers.add(setAnswer);
    if (watch.answer) setAnswer(watch.answer);
    const poll = whileHidden
      ? setInterval(() => document.hidden && watch.refresh(), HIDDEN_POLL_MS)
      : undefined;

    return () => {
      clearInterval(poll);
      watch.readers.delete(setAnswer);
      if (watch.readers.size > 0) return;
      watch.stop();
      watches.delete(url);
    };
  }, [url, whileHidden]);

  return (url ? answer : {}) as QueryState<OutputOf<Query>>;
}

/** One request at a time: changes that come meanwhile cause a single one more. */
function startWatch(url: string): Watch {
  const abort = new AbortController();
  let lastText: string | undefined;
  let isAsking = false;
  let isOutdated = false;

  function tell(answer: QueryState<unknown>): void {
    watch.answer = answer;
    for (const reader of watch.readers) reader(answer);
  }

  async function ask(): Promise<void> {
    try {
      const text = await fetchText(url, abort.signal);
      if (text !== lastText) tell({ data: JSON.parse(text) });
      lastText = text;
    } catch (caught) {
      const error = caught as QueryError;
      lastText = undefined;
      // While the server is away, what was last known stays on show.
      tell({ error, data: error.code === "unreachable" ? watch.answer?.data : undefined });
    }
  }

  async function refresh(): Promise<void> {
    isOutdated = true;
    if (isAsking) return;

    isAsking = true;
    await streamOpening;
    while (isOutdated && !abort.signal.aborted) {
      isOutdated = false;
      await ask();
    }
    isAsking = false;
  }

  const stopListening = onChange(refresh);
  const watch: Watch = {
    readers: new Set(),
    refresh,
    stop() {
      stopListening();
      abort.abort();
    },
  };
  void refresh();
  return watch;
}
