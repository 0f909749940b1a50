const CANCEL_POLL_MS = 250;

/** Where a pool's jobs come from, and what to do with one. */
export interface JobSource<Item> {
  /** Once it aborts, no further job is taken, and those that run are told to stop. */
  signal: AbortSignal;
  /** The most jobs that run at once, unless `take` keeps its own count. */
  size?: number;
  /** How often to ask while there is room. Without it, only a job's end or `wake` makes the pool ask again. */
  pollMs?: number;
  /** The jobs to start now. Each starts before the next is drawn. */
  take(): Iterable<Item> | Promise<Iterable<Item>>;
  /** Asked after each `take`. */
  isOver(): boolean | Promise<boolean>;
  run(item: Item, signal: AbortSignal): Promise<void>;
  /** A cancel comes from another process, and may find the job waiting rather than running a program. */
  isCancelled?(item: Item): boolean;
  /** Such a job may finish after another has thrown. */
  outlastsError?(item: Item): boolean;
  /** A job has started or ended. */
  onChange?(): void;
}

/** The scheduling loop of a runner, a board's worker and a fleet's worker. */
export class Pool<Item> {
  private readonly jobs = new Set<{ item: Item; stop: AbortController; over: Promise<void> }>();
  private readonly errors: unknown[] = [];
  private hasNews = false;
  private resume = (): void => {};

  constructor(private readonly source: JobSource<Item>) {}

  get running(): Item[] {
    return [...this.jobs].map(({ item }) => item);
  }

  get isEmpty(): boolean {
    return this.jobs.size === 0;
  }

  get hasRoom(): boolean {
    return this.jobs.size < (this.source.size ?? Number.POSITIVE_INFINITY);
  }

  /** Has the source asked again, as soon as there is room. */
  wake(): void {
    this.hasNews = true;
    this.resume();
  }

  /** Returns or throws only when none of its jobs runs any more. */
  async run(): Promise<void> {
    const { signal } = this.source;
    const stopAll = (): void => {
      for (const { stop } of this.jobs) stop.abort();
      this.wake();
    };
    const poll = setInterval(() => this.stopCancelled(), CANCEL_POLL_MS);
    signal.addEventListener("abort", stopAll);

    try {
      await this.schedule();
    } finally {
      stopAll();
      await Promise.all([...this.jobs].map(({ over }) => over));
      signal.removeEventListener("abort", stopAll);
      clearInterval(poll);
    }
    if (this.errors.length > 0) throw this.errors[0];
  }

  private async schedule(): Promise<void> {
    const { source } = this;
    while (!source.signal.aborted && this.errors.length === 0) {
      this.hasNews = false;
      if (this.hasRoom) {
        for (const item of await source.take()) this.start(item);
        if (await source.isOver()) return;
      }
      if (!this.hasNews) await this.pause();
    }

    const spared = [...this.jobs].filter(({ item }) => source.outlastsError?.(item));
    await Promise.all(spared.map(({ over }) => over));
  }

  private start(item: Item): void {
    const stop = new AbortController();
    if (this.source.signal.aborted) stop.abort();

    const over = this.source
      .run(item, stop.signal)
      .catch((error: unknown) => void this.errors.push(error))
      .finally(() => {
        this.jobs.delete(job);
        this.source.onChange?.();
        this.wake();
      });
    const job = { item, stop, over };
    this.jobs.add(job);
    this.source.onChange?.();
  }

  private async pause(): Promise<void> {
    const { pollMs } = this.source;
    const timer = pollMs === undefined ? undefined : setTimeout(() => this.wake(), pollMs);
    await new Promise<void>((resolve) => {
      this.resume = resolve;
    });
    clearTimeout(timer);
  }

  private stopCancelled(): void {
    for (const { item, stop } of this.jobs) {
      try {
        if (this.source.isCancelled?.(item)) stop.abort();
      } catch {
        // A record that is unreadable for now must not end paid work; the job's next write reports it.
      }
    }
  }
}
