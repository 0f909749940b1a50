import type { Queue, QueueOptions } from "./queue.ts";
import { hideFromTitle } from "./url.ts";

/** The library behind the queue loads only here. */
export async function openQueue(url: string, options: QueueOptions = {}): Promise<Queue> {
  hideFromTitle(url);
  const { openBossQueue } = await import("./boss-queue.ts");
  return openBossQueue(url, options);
}
