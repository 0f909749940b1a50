import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import type { VNode } from "preact";
import { now } from "../../../base/names.ts";
import { readAssets } from "../server/assets.ts";
import { Time } from "../web/parts/time.tsx";
import { renderStill } from "./still.tsx";

/** How every report begins, and so how an earlier one is known. */
export const REPORT_OPENING = "<!doctype html><!-- deskmoot report -->";

/** One HTML file that needs nothing else. Its policy allows its own stylesheet and no more. */
export function reportDocument(title: string, body: () => VNode): string {
  const styles = dashboardStyles();
  const hash = createHash("sha256").update(styles).digest("base64");
  const policy = `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`;

  const html = renderStill(() => (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={policy} />
        <meta http-equiv="x-dns-prefetch-control" content="off" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Deskmoot`}</title>
        <style dangerouslySetInnerHTML={{ __html: styles }} />
      </head>
      <body class="report">
        <main>{body()}</main>
        <footer class="muted small">
          Exported by Deskmoot, <Time at={now()} />
        </footer>
      </body>
    </html>
  ));
  return `${REPORT_OPENING}${html}\n`;
}

/** The build puts the rules of all pages, and those of report.css, into one file. */
function dashboardStyles(): string {
  const sheets = [...readAssets()].filter(([name]) => name.endsWith(".css"));
  return sheets.map(([, gzipped]) => gunzipSync(gzipped).toString()).join("");
}
