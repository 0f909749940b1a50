import { forgetPass, pass, type QueryError, RETRY_MS } from "./request.ts";

/** `refused` means that a server answers, but not to this browser's token. */
export type Connection = "connecting" | "live" | "disconnected" | "refused";
/** `live` also says that the Desk may have changed. */
type News = Exclude<Connection, "connecting">;

const STREAM = "/api/events";
const SHARED = "deskmoot-events";

const LONGEST_OPENING_MS = 250;

const changeListeners = new Set<() => void>();

/** The stream's first news has everything asked again, so a page that waits for it asks only once. */
export const streamOpening = new Promise<void>((resolve) => {
  onChange(resolve);
  setTimeout(resolve, document.hidden ? 0 : LONGEST_OPENING_MS);
});

/** Calls back whenever the Desk may have changed. Returns the way to stop. */
export function onChange(listener: () => void): () => void {
  changeListeners.add(listener);
  return () => changeListeners.delete(listener);
}

/**
 * Browsers allow six connections to a host, so one visible tab holds the stream and passes its news on.
 * When that tab is closed or hidden, the lock goes to the next. Hidden tabs ask nothing, and catch up later.
 */
export function goLive(show: (connection: Connection) => void): void {
  const channel = new BroadcastChannel(SHARED);
  let connection: Connection = "connecting";
  let isHolder = false;
  let turn = new AbortController();

  function hear(news: News): void {
    connection = news;
    show(connection);
    if (news === "live" && !document.hidden) announceChange();
  }

  async function hold(signal: AbortSignal): Promise<void> {
    isHolder = true;
    await listen(signal, (news) => {
      channel.postMessage(news);
      hear(news);
    });
    isHolder = false;
  }

  function queueForStream(): void {
    turn.abort();
    if (document.hidden) return;

    turn = new AbortController();
    const { signal } = turn;
    // It rejects when the tab is hidden before its turn.
    navigator.locks.request(SHARED, { signal }, () => hold(signal)).catch(() => {});
    channel.postMessage("ask");
  }

  channel.onmessage = ({ data }: MessageEvent<News | "ask">) => {
    if (data !== "ask") hear(data);
    else if (isHolder && connection !== "connecting") channel.postMessage(connection);
  };
  document.addEventListener("visibilitychange", queueForStream);
  queueForStream();
}

function announceChange(): void {
  for (const listener of changeListeners) listener();
}

/** `EventSource` gives up for good after some failures, so the retries are our own. */
async function listen(signal: AbortSignal, tell: (news: News) => void): Promise<void> {
  while (!signal.aborted) {
    const given = await pass().catch(() => undefined);
    if (given && !signal.aborted) await follow(given, signal, () => tell("live"));
    if (signal.aborted) return;

    // An EventSource does not say why it failed.
    forgetPass();
    const isRefused = await pass().then(
      () => false,
      ({ code }: QueryError) => code === "no-token",
    );
    tell(isRefused ? "refused" : "disconnected");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Until the stream fails or the signal aborts. */
async function follow(given: string, signal: AbortSignal, onChanged: () => void): Promise<void> {
  const source = new EventSource(`${STREAM}?token=${given}`);
  // The server sends one as soon as the stream opens.
  source.addEventListener("change", onChanged);

  await new Promise((resolve) => {
    source.onerror = resolve;
    signal.onabort = resolve;
  });
  source.close();
}
