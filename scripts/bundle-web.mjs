import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const ENTRY = "src/apps/dashboard/web/main.tsx";

/**
 * Builds the dashboard's pages into `folder`, one lazy chunk a page. Files are kept gzipped, as they are sent.
 * Gives the source files that went in.
 */
export async function bundleWeb(projectRoot, folder, plugins) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: projectRoot,
    entryPoints: [`./${ENTRY}`],
    outdir: folder,
    entryNames: "[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2022",
    jsx: "automatic",
    jsxImportSource: "preact",
    loader: { ".svg": "dataurl" },
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
    logLevel: "silent",
    plugins,
  });

  const [script, { cssBundle, imports }] = Object.entries(metafile.outputs).find(
    ([, { entryPoint }]) => entryPoint === ENTRY,
  );
  const preloaded = imports.filter(({ kind }) => kind === "import-statement").map(({ path }) => path);
  const save = (name, contents) =>
    writeFileSync(join(folder, `${name}.gz`), gzipSync(contents, { level: 9 }));

  mkdirSync(folder, { recursive: true });
  save("index.html", page(script, preloaded, cssBundle));
  for (const { path, contents } of outputFiles) {
    // The entry's stylesheet holds the rules of every lazy chunk too.
    const isRepeat = path.endsWith(".css") && basename(path) !== basename(cssBundle ?? "");
    if (!isRepeat) save(basename(path), contents);
  }
  return { inputs: Object.keys(metafile.inputs) };
}

const ICON =
  "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' fill='#5b6ee1'><circle cx='8' cy='8' r='3'/>" +
  "<circle cx='8' cy='8' r='6.5' fill='none' stroke='#5b6ee1' stroke-width='1.5'/></svg>";

function page(script, preloaded, stylesheet) {
  const url = (path) => `/assets/${basename(path)}`;
  const lines = [
    "<!doctype html>",
    '<html lang="en">',
    '<meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    '<meta name="color-scheme" content="light dark">',
    "<title>Deskmoot</title>",
    `<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">`,
    stylesheet && `<link rel="stylesheet" href="${url(stylesheet)}">`,
    ...preloaded.map((path) => `<link rel="modulepreload" href="${url(path)}">`),
    `<script type="module" src="${url(script)}"></script>`,
    '<div id="app"></div>',
    "<noscript>The dashboard needs JavaScript.</noscript>",
    "</html>",
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}
