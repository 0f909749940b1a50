import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Context } from "hono";
import { accepts } from "hono/accepts";
import { getMimeType } from "hono/utils/mime";

/** The built files, gzipped, by name. They are read once, so no request ever names a path on the disk. */
export type Assets = Map<string, Uint8Array<ArrayBuffer>>;

export function readAssets(): Assets {
  const folder = join(import.meta.dirname, "dashboard");
  return new Map(
    readdirSync(folder).map((file) => [file.replace(/\.gz$/, ""), readFileSync(join(folder, file))]),
  );
}

export function sendAsset(c: Context, assets: Assets, name: string): Response | Promise<Response> {
  const gzipped = assets.get(name);
  if (!gzipped) return c.notFound();

  c.header("Content-Type", getMimeType(name));
  c.header("Vary", "Accept-Encoding");
  // Every name but the page's own holds a hash of its content.
  c.header("Cache-Control", name === "index.html" ? "no-cache" : "max-age=31536000, immutable");

  const encoding = accepts(c, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" });
  if (encoding !== "gzip") return c.body(gunzipSync(gzipped));
  return c.body(gzipped, 200, { "Content-Encoding": "gzip" });
}
