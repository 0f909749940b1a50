import { chromium } from "playwright-core";
import which from "which";

export const DESKTOP = { width: 1360, height: 850 };
export const PHONE = { width: 390, height: 844 };

const OFF_THE_NETWORK = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

/** The headless shell is the same engine without a browser's window, and far cheaper to drive. */
export function launchChromium() {
  const executablePath = which.sync("chromium-headless-shell", { nothrow: true }) ?? which.sync("chromium");
  return chromium.launch({ executablePath, args: OFF_THE_NETWORK });
}

/** Adds to `faults` each console error, uncaught exception, dialog and request that leaves the dashboard. */
export function watchForFaults(context, origin, faults) {
  context.on("console", (message) => {
    if (message.type() === "error") faults.push(`console: ${message.text()} (${message.location().url})`);
  });
  context.on("weberror", (failure) => faults.push(`exception: ${failure.error().stack}`));
  context.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  context.on("request", (request) => {
    const url = new URL(request.url());
    if (url.host && url.origin !== origin) faults.push(`outside request: ${url}`);
  });
}

/** Waits until the page has its heading and nothing in it is still loading. */
export async function settled(page) {
  await page.waitForFunction(
    () =>
      document.querySelector("main h1") && !document.querySelector('[aria-busy="true"], .markdown-source'),
  );
}
