import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, transform } from "esbuild";

export const PROJECT_ROOT = join(import.meta.dirname, "..");

const SHARED_OPTIONS = {
  absWorkingDir: PROJECT_ROOT,
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: ["fs-native-extensions"],
  legalComments: "none",
  metafile: true,
  write: false,
  logLevel: "silent",
};

// Loaded with a plain `require` in mid-call. The bundler would put it in its caller's chunk, which all load.
const yamlApart = {
  name: "yaml-apart",
  setup(bundler) {
    bundler.onResolve({ filter: /^yaml$/ }, ({ kind }) =>
      kind === "require-call" ? { path: "./yaml.js", external: true } : undefined,
    );
  },
};

/** Builds the program into `folder`, and gives its path and the source files that went into it. */
export async function bundle(folder, { entry = "src/cli/main.ts", plugins = [] } = {}) {
  const builds = await Promise.all([
    build({
      ...SHARED_OPTIONS,
      entryPoints: { deskmoot: entry },
      outdir: folder,
      format: "esm",
      splitting: true,
      plugins: [yamlApart, ...plugins],
    }),
    build({ ...SHARED_OPTIONS, entryPoints: { yaml: "yaml" }, outdir: folder, format: "cjs" }),
  ]);

  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "commonjs" }\n');
  await Promise.all(builds.flatMap(({ outputFiles }) => outputFiles).map(writeAsCommonJs));

  return {
    program: join(folder, "deskmoot.js"),
    inputs: builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
  };
}

/** esbuild splits only ES modules into chunks, but Node.js starts CommonJS much sooner. */
async function writeAsCommonJs({ path, text }) {
  const isProgram = basename(path) === "deskmoot.js";
  const { code } = await transform(text, {
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__fileUrl", "import.meta.dirname": "__dirname" },
  });

  const lines = [
    isProgram && "#!/usr/bin/env node",
    '"use strict";',
    code.includes("__fileUrl") && 'const __fileUrl = require("node:url").pathToFileURL(__filename).href;',
    code,
  ];
  writeFileSync(path, lines.filter(Boolean).join("\n"), { mode: isProgram ? 0o755 : 0o644 });
}
