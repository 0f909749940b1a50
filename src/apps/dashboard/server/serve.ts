import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { listTasks } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { listJobs } from "../../../engine/records/job.ts";
import { listRuns } from "../../../engine/records/run.ts";
import { loadActions } from "../../../engine/registry.ts";
import { actOnce } from "./act-once.ts";
import { addressFile, takeAddress, urlOf } from "./address.ts";
import { createApp } from "./app.ts";
import { readAssets } from "./assets.ts";
import { ChangeFeed, LocalFiles } from "./changes.ts";
import { DeskTree } from "./desk-tree.ts";
import { WarmStore } from "./warm-store.ts";

/** Gives the URL once it answers, and serves until the context's signal. */
export async function* serveDashboard(
  context: Context,
  options: { port: number | undefined; newToken: boolean; readOnly: boolean },
): AsyncIterable<{ url: string; read_only_url: string }> {
  const { signal } = context;
  const { root } = await context.desk({ orEmpty: true });
  const assets = readAssets();

  const server = createServer();
  const address = await takeAddress(server, addressFile(root, context.env), options, context);

  const tree = new DeskTree(root);
  const localFiles = new LocalFiles();
  const changes = new ChangeFeed(tree, localFiles);
  const desk = new WarmStore(tree, localFiles);
  // Pages show a Desk's faults themselves, and would repeat them on the terminal at every change.
  const quiet = { ...context, desk: async () => desk, note: () => {}, warn: () => {}, confirm: undefined };
  const app = createApp({
    scope: { desk, context: quiet, actions: await loadActions(context.registry) },
    warn: context.warn,
    changes,
    assets,
    address,
    act: options.readOnly ? undefined : (request) => actOnce(context, root, request),
  });
  server.on("request", getRequestListener(app.fetch));

  try {
    // Before the URL is printed, so that the first page finds the long lists in memory.
    for (const list of [listTasks, listRuns, listJobs]) list(desk);

    const link = urlOf(address.port, address.token);
    yield { url: options.readOnly ? link : urlOf(address.port, address.act_token), read_only_url: link };
    if (!options.readOnly) {
      context.note(`That URL can start and land work, so keep it to yourself. This one only looks: ${link}`);
    }
    context.note(`Showing the Desk at ${root}. Ctrl-C stops the dashboard.`);
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    server.close();
    server.closeAllConnections();
    tree.close();
    localFiles.close();
  }
}
