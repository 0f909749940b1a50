import fc from "fast-check";
import { expect, test } from "vitest";
import { statedReset } from "./usage-limits.ts";

const NOON = Date.parse("2026-03-07T12:00:00Z");

test.each([
  ["You've hit your 5-hour limit · resets 3pm (Europe/Berlin)", "2026-03-07T14:00Z"],
  ["You've hit your limit · resets 12:30am (UTC)", "2026-03-08T00:30Z"],
  ["You've hit your limit · resets 6am (America/New_York)", "2026-03-08T10:00Z"],
  ["You've hit your weekly limit · resets Mar 9, 9am (Asia/Tokyo)", "2026-03-09T00:00Z"],
  ["You've hit your weekly limit · resets Jan 3, 2027, 3:07pm (Europe/Berlin)", "2027-01-03T14:07Z"],
  [
    "You have reached your specified API usage limits. You will regain access on 2026-04-01 at 00:00 UTC.",
    "2026-04-01T00:00Z",
  ],
  ["You've hit your usage limit. Try again at Mar 10th, 2026 4:05 PM.", "2026-03-10T16:05"],
  ["You have hit your ChatGPT usage limit (plus plan). Try again in ~90 min.", "2026-03-07T13:30Z"],
  ["Your quota will reset after 2h3m4s.", "2026-03-07T14:03:04Z"],
  ["Usage limit reached. It will reset in 1 day 2 hours. To continue, pay.", "2026-03-08T14:00Z"],
])("%s", (message, time) => {
  expect(statedReset(message, NOON)).toBe(Date.parse(time));
});

test.each(["Credit balance is too low", "Try again later.", "resets 3pm (No/Where)"])(
  "%s names no time",
  (text) => {
    expect(statedReset(text, NOON)).toBeUndefined();
  },
);

test("a clock time is its next occurrence", () => {
  const property = fc.property(fc.integer({ min: 1, max: 12 }), fc.nat(1e9), (hour, seconds) => {
    const wait = statedReset(`resets ${hour}pm (Asia/Kolkata)`, seconds * 1000) - seconds * 1000;
    expect(wait).toBeGreaterThan(-300_000);
    expect(wait).toBeLessThan(86_400_000);
  });
  fc.assert(property, { seed: 1 });
});
