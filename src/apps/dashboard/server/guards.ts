import type { Context, MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { timingSafeEqual } from "hono/utils/buffer";
import type { ContentfulStatusCode } from "hono/utils/http-status";

// Any port, so that one forwarded by ssh works. What a rebound DNS name cannot be is one of these.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const OPEN_URL = "Open the whole URL that deskmoot dashboard prints.";

export function refuse(
  c: Context,
  status: ContentfulStatusCode,
  code: string,
  message: string,
  hint: string,
) {
  return c.json({ error: { code, message, hint } }, status);
}

export const strictHeaders = secureHeaders({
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

/** Lets through only reads that are addressed to this machine and come from the dashboard's own pages. */
export const ownReadsOnly: MiddlewareHandler = async (c, next) => {
  const host = c.req.header("Host") ?? "";
  if (!LOOPBACK_HOST.test(host)) {
    return refuse(c, 403, "wrong-host", "The dashboard answers only as 127.0.0.1 or localhost.", OPEN_URL);
  }

  const origin = c.req.header("Origin");
  if (origin !== undefined && origin !== `http://${host}`) {
    return refuse(c, 403, "wrong-origin", "The dashboard answers only its own pages.", OPEN_URL);
  }

  if (c.req.method !== "GET") {
    c.header("Allow", "GET");
    return refuse(
      c,
      405,
      "read-only",
      "The dashboard only reads.",
      "Make changes with the deskmoot commands.",
    );
  }
  return next();
};

/** A header and never a cookie, which a browser would also send to whoever listens on another port. */
export function requireToken(token: string): MiddlewareHandler {
  return async (c, next) => {
    c.header("Cache-Control", "no-store");

    // An EventSource cannot set a header.
    const inUrl = c.req.path === "/api/events" ? c.req.query("token") : undefined;
    const given = /^Bearer (.+)$/i.exec(c.req.header("Authorization") ?? "")?.[1] ?? inUrl ?? "";
    if (await timingSafeEqual(token, given)) return next();

    c.header("WWW-Authenticate", "Bearer");
    return refuse(c, 401, "no-token", "This browser does not have the dashboard's token.", OPEN_URL);
  };
}
