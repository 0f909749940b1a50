export const LISTS = ["/", "/galaxy", "/workflows", "/tasks", "/jobs", "/seats", "/threads", "/figures"];

export const taskPath = ({ project, task }) => `/tasks/${project}/${task}`;

/** A page of each kind in the busy Desk, with something that it must show. */
export const busyPages = (ids) => ({
  "/": "Should refunds go to the original card",
  "/galaxy": "release-42",
  "/workflows": "api-hardening",
  [`/workflows/${ids.label}`]: "Canary is at 5%",
  "/workflows/site-search": "announce",
  "/tasks": "Send VAT invoices by email",
  [taskPath(ids.ready)]: "The total is never negative",
  [taskPath(ids.returned)]: "The cursor goes into the SQL unescaped",
  "/jobs": "Watch the canary",
  [`/jobs/${ids.failed.root}`]: "Read the rate limit from the environment",
  [`/jobs/${ids.ready.root}.review-2`]: "Expired coupons are still accepted",
  "/seats": ids.seat,
  [`/seats/${ids.seat}`]: "Install the new certificate",
  "/figures": "Cost by day",
  "/threads": "Apple Pay certificate",
  [`/threads/${ids.thread}`]: "Can you renew the merchant certificate?",
});

/** The tables and totals on show whose content is wider than their frame. */
export const cutOff = (page) =>
  page.$$eval(".table-frame, .mission-totals, .mission-totals > *", (frames) =>
    frames
      .filter((frame) => frame.scrollWidth > frame.clientWidth + 1)
      .map(({ textContent }) => textContent.slice(0, 80)),
  );

/** By how many pixels the whole page can be scrolled sideways. */
export const sidewaysScroll = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
