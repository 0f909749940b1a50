import { createHmac, randomUUID } from "node:crypto";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import { timingSafeEqual } from "hono/utils/buffer";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { Refusal } from "../../../base/refusal.ts";
import { maskData } from "../../../base/secrets/mask.ts";
import { describeFailure } from "../../../commands/call/command.ts";
import { findQuery } from "../api/index.ts";
import type { Scope } from "../api/query.ts";
import type { Outcome } from "./act-once.ts";
import { type ActionRequest, LARGEST_REQUEST_BYTES, parseRequest, tooLarge, UPLOADS } from "./actions.ts";
import type { Address } from "./address.ts";
import { type Assets, sendAsset } from "./assets.ts";
import type { ChangeFeed } from "./changes.ts";

// Any port, so that one forwarded by ssh works. What a rebound DNS name cannot be is one of these.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const ACTIONS_PATH = "/api/actions";

const OPEN_URL = "Open the whole URL that deskmoot dashboard prints.";

function refuse(c: Context, status: ContentfulStatusCode, code: string, message: string, hint: string) {
  return c.json({ error: { code, message, hint } }, status);
}

const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'", "data:"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  referrerPolicy: "no-referrer",
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

/** Lets through only requests that are addressed to this machine and come from the dashboard's own pages. */
const ownPagesOnly: MiddlewareHandler = async (c, next) => {
  const host = c.req.header("Host") ?? "";
  if (!LOOPBACK_HOST.test(host)) {
    return refuse(c, 403, "wrong-host", "The dashboard answers only as 127.0.0.1 or localhost.", OPEN_URL);
  }

  const origin = c.req.header("Origin");
  const isAction = c.req.method === "POST" && c.req.path === ACTIONS_PATH;
  // A browser leaves the Origin out of a read from the same origin, but never out of a POST.
  if ((isAction || origin !== undefined) && origin !== `http://${host}`) {
    return refuse(c, 403, "wrong-origin", "The dashboard answers only its own pages.", OPEN_URL);
  }

  if (c.req.method !== "GET" && !isAction) {
    c.header("Allow", "GET");
    return refuse(c, 405, "wrong-method", "This address can only be read.", "Reload the page.");
  }
  return next();
};

function bearerOf(c: Context): string | undefined {
  return /^Bearer (.+)$/i.exec(c.req.header("Authorization") ?? "")?.[1];
}

/**
 * While the server is stopped, anybody may listen on its port, and open pages go on calling there. So a page does
 * not send its lasting token. It has the server prove that it knows that token, and then sends a pass that only
 * this one server takes.
 */
export interface Greeting {
  /** Drawn anew at each start. */
  server: string;
  proof: string;
}

function sign(token: string, text: string): string {
  return createHmac("sha256", token).update(text).digest("hex");
}

/** A header and never a cookie, which a browser would also send to whoever listens on another port. */
function requireToken({ token, act_token }: Address, server: string): MiddlewareHandler {
  const pass = sign(token, `pass ${server}`);

  return async (c, next) => {
    c.header("Cache-Control", "no-store");

    // An EventSource cannot set a header.
    const inUrl = c.req.path === "/api/events" ? c.req.query("token") : undefined;
    const given = bearerOf(c) ?? inUrl ?? "";
    for (const valid of [pass, token, act_token]) if (await timingSafeEqual(valid, given)) return next();

    c.header("WWW-Authenticate", "Bearer");
    const message =
      c.req.method === "GET"
        ? "This browser does not have the dashboard's token."
        : "This browser has no right to act. That right ends when the dashboard is restarted.";
    return refuse(c, 401, "no-token", message, OPEN_URL);
  };
}

const RECONNECT_MS = 500;

/** What a token is good for. */
export interface Access {
  /** The one that only reads. */
  token: string;
  isActToken: boolean;
  /** Absent where the server takes no action. */
  uploads: typeof UPLOADS | undefined;
}

interface Parts {
  scope: Scope;
  changes: ChangeFeed;
  assets: Assets;
  address: Address;
  /** Absent where the server only reads. */
  act?(request: ActionRequest): Promise<Outcome>;
  warn(text: string): void;
}

export function createApp({ scope, changes, assets, address, act, warn }: Parts): Hono {
  const app = new Hono();
  app.use(strictHeaders, ownPagesOnly);

  const server = randomUUID();
  app.get("/api/greeting", (c) => {
    c.header("Cache-Control", "no-store");
    const proof = sign(address.token, `proof ${c.req.query("challenge")}`);
    return c.json({ server, proof } satisfies Greeting);
  });
  app.use("/api/*", requireToken(address, server));

  const hasActToken = (c: Context): Promise<boolean> => timingSafeEqual(address.act_token, bearerOf(c) ?? "");

  // A page reads with the lesser token, so the other is on the wire only for an action.
  app.get("/api/access", async (c) =>
    c.json({
      token: address.token,
      isActToken: await hasActToken(c),
      uploads: act && UPLOADS,
    } satisfies Access),
  );

  if (act) {
    app.post(
      ACTIONS_PATH,
      async (c, next) =>
        (await hasActToken(c))
          ? next()
          : refuse(c, 403, "read-only", "This browser's link is only for looking.", OPEN_URL),
      bodyLimit({
        maxSize: LARGEST_REQUEST_BYTES,
        onError: (c) => c.json({ error: describeFailure(tooLarge(), "", {}).error }, 413),
      }),
      async (c) => {
        const outcome = await act(parseRequest(await c.req.text()));
        return c.json(outcome, "error" in outcome ? 400 : 200);
      },
    );
  }
  app.post(ACTIONS_PATH, (c) =>
    refuse(c, 403, "read-only", "This dashboard only reads.", "Start it again without --read-only."),
  );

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
function streamChanges(c: Context, changes: ChangeFeed): Response {
  return streamSSE(c, async (stream) => {
    const left = new AbortController();
    stream.onAbort(() => left.abort());

    for await (const count of changes.follow(left.signal)) {
      await stream.writeSSE({ event: "change", data: String(count), retry: RECONNECT_MS });
    }
  });
}
