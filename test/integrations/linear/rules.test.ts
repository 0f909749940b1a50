import fc from "fast-check";
import { expect, test } from "vitest";
import { accessFrom } from "../../../src/integrations/linear/config.ts";
import { callerId, endsWithMarker, withMarker } from "../../../src/integrations/linear/outgoing.ts";
import { requireFitToLeave } from "../../../src/integrations/linear/redaction.ts";

const screen = (text) => () => requireFitToLeave("The body", text, "an-opaque-value");

test.each([
  "API key: x",
  '"password": "x"',
  "DB_PASSWD=x",
  "client_secret = x",
  "**Token**: x",
  "Authorization: x",
  "Bearer abc123",
  "ghp_abcd1234",
  "lin_oauth_abcd",
  "xoxb-1-2",
  `AKIA${"A".repeat(16)}`,
  "rk_live_abcdefgh",
  "eyJhbGciOi.eyJzdWIi.c2ln",
  "-----BEGIN RSA PRIVATE KEY-----",
  "postgres://db/shop",
  "www.example.com",
  "someone@example.com",
  "<!-- atdd-flow:canonical=flow:task:a/b -->",
  "an-opaque-value",
])("%s may not leave, and is not repeated", (text) => {
  expect(screen(`Before ${text} after`)).toThrow(
    /^The body holds what looks like [\w' ]+, so nothing was sent.$/,
  );
});

test("ordinary prose, seats and versions may leave", () => {
  expect(
    screen("driver.retry@shop refreshes the token in task-scheduler.ts, with hono@4.13.2."),
  ).not.toThrow();
});

test("the key goes to Linear, or to an https or loopback address", () => {
  const urlFor = (url) => accessFrom({ LINEAR_API_KEY: "made-up", LINEAR_API_URL: url }).url;

  expect(urlFor(undefined)).toBe("https://api.linear.app/graphql");
  expect(urlFor("https://proxy.invalid/graphql")).toBe("https://proxy.invalid/graphql");
  expect(() => urlFor("http://proxy.invalid/graphql")).toThrow(/https/);
});

test("each canonical id has its own marker and its own UUID v4 on a route", () => {
  const route = { team_id: "a", project_id: "b" };

  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.stringMatching(/^[\w./:-]+$/), (text, id) => {
      expect(endsWithMarker(withMarker(text, id), id)).toBe(true);
      expect(endsWithMarker(withMarker(text, `${id}x`), id)).toBe(false);

      const uuid = callerId(route, id);
      expect(uuid).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$/);
      expect([callerId(route, `${id}x`), callerId({ ...route, team_id: "c" }, id)]).not.toContain(uuid);
    }),
    { seed: 1 },
  );
});
