import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { Refusal } from "../../../base/refusal.ts";
import { maskData } from "../../../base/secrets/mask.ts";
import { describeFailure } from "../../../commands/call/failure.ts";
import { findQuery } from "../api/index.ts";
import type { Scope } from "../api/query.ts";
import { type Assets, sendAsset } from "./assets.ts";
import type { Changes } from "./changes.ts";
import { ownReadsOnly, refuse, requireToken, strictHeaders } from "./guards.ts";

const RECONNECT_MS = 500;

interface Parts {
  scope: Scope;
  changes: Changes;
  assets: Assets;
  token: string;
  warn(text: string): void;
}

export function createApp({ scope, changes, assets, token, warn }: Parts): Hono {
  const app = new Hono();
  app.use(strictHeaders, ownReadsOnly);
  app.use("/api/*", requireToken(token));

  app.get("/api/events", (c) => streamChanges(c, changes));
  app.get("/api/:file/:name", async (c) => {
    const query = await findQuery(c.req.param("file"), c.req.param("name"));
    if (!query) return c.notFound();

    await changes.catchUp();
    return c.json(maskData((await query.answer(c.req.query(), scope)) ?? null));
  });
  app.get("/api/*", (c) => c.notFound());

  // Neither the page nor its assets hold anything of the Desk. The browser routes every other path.
  app.get("/assets/*", (c) => sendAsset(c, assets, c.req.path.slice("/assets/".length)));
  app.get("*", (c) => sendAsset(c, assets, "index.html"));

  app.notFound((c) =>
    refuse(c, 404, "not-found", "The dashboard has nothing at this address.", "Reload the page."),
  );
  app.onError((thrown, c) => {
    const { error } = describeFailure(thrown, "Check the address.", scope.context.env);
    if (thrown instanceof Refusal) return c.json({ error }, error.code === "not-found" ? 404 : 400);

    warn(`${c.req.path}: ${error.message}`);
    return c.json({ error }, 500);
  });
  return app;
}

/** Events say only that something changed. The first comes at once, so a page that was cut off catches up. */
function streamChanges(c: Context, changes: Changes): Response {
  return streamSSE(c, async (stream) => {
    const left = new AbortController();
    stream.onAbort(() => left.abort());

    for await (const count of changes.follow(left.signal)) {
      await stream.writeSSE({ event: "change", data: String(count), retry: RECONNECT_MS });
    }
  });
}
