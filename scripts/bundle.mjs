import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { bundleWeb } from "./bundle-web.mjs";
import { writeProgram } from "./bytecode.mjs";

export const PROJECT_ROOT = join(import.meta.dirname, "..");

const SHARED_OPTIONS = {
  absWorkingDir: PROJECT_ROOT,
  bundle: true,
  platform: "node",
  target: "node20.19",
  // Otherwise these literals become calls, which stay in the bundle and run even where nothing uses them.
  supported: { "regexp-unicode-property-escapes": true },
  // Its default build hides its `require` calls from a bundler.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  legalComments: "none",
  metafile: true,
  write: false,
  logLevel: "silent",
};

// Loaded with a plain `require` in mid-call. The bundler would put them in their callers' chunks, which all load.
const APART = { yaml: "yaml", secretlint: "@secretlint/secretlint-rule-preset-recommend" };

const loadedApart = {
  name: "loaded-apart",
  setup(bundler) {
    for (const [file, name] of Object.entries(APART)) {
      bundler.onResolve({ filter: new RegExp(`^${name}$`) }, ({ kind }) =>
        kind === "require-call" ? { path: `./${file}.js`, external: true } : undefined,
      );
    }
  },
};

// Only secretlint's rule for key files, which we do not use, loads this megabyte of node-forge.
const withoutForge = {
  name: "without-forge",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/index-/ }, ({ kind, importer }) =>
      kind === "dynamic-import" && importer.includes("@secretlint") ? { external: true } : undefined,
    );
  },
};

// The lock package searches for its prebuilt addon, which takes 10 ms of a 45 ms command. Naming it takes 1.
export const prebuiltLocks = {
  name: "prebuilt-locks",
  setup(bundler) {
    bundler.onLoad({ filter: /fs-native-extensions\/binding\.js$/ }, () => ({
      contents: `
        const folder = ["fs-native-extensions/prebuilds/", process.platform, "-", process.arch].join("");
        module.exports = require(folder + "/fs-native-extensions.node");`,
    }));
  },
};

/** Builds the program into `folder`, and gives its path and the source files that went into it. */
export async function bundle(folder, { entry = "src/apps/cli/main.ts", plugins = [] } = {}) {
  const builds = await Promise.all([
    build({
      ...SHARED_OPTIONS,
      entryPoints: { main: entry },
      outdir: folder,
      format: "esm",
      splitting: true,
      plugins: [loadedApart, prebuiltLocks, ...plugins],
    }),
    build({ ...SHARED_OPTIONS, entryPoints: APART, outdir: folder, format: "cjs", plugins: [withoutForge] }),
  ]);
  const apart = await Promise.all([bundleBridge(folder, plugins), bundlePiExtension(folder, plugins)]);
  const web = await bundleWeb(PROJECT_ROOT, join(folder, "dashboard"), plugins);

  const program = await writeProgram(
    folder,
    builds.flatMap(({ outputFiles }) => outputFiles),
  );
  const inputs = [...builds, ...apart].flatMap(({ metafile }) => Object.keys(metafile.inputs));
  return { program, inputs: [...inputs, ...web.inputs] };
}

/** The `acp` runtime starts this as a program of its own, so no command loads the protocol's SDK. */
function bundleBridge(folder, plugins) {
  return build({
    ...SHARED_OPTIONS,
    entryPoints: {
      "acp-bridge": "src/agents/runtimes/acp-bridge.ts",
      "claude-bridge": "src/agents/runtimes/claude-bridge.ts",
    },
    outdir: folder,
    format: "cjs",
    minify: true,
    write: true,
    plugins,
  });
}

/** Pi loads this into its own process, which may run another Node.js, so it has no bytecode. */
async function bundlePiExtension(folder, plugins) {
  const built = await build({
    ...SHARED_OPTIONS,
    entryPoints: { "pi-seat": "src/integrations/pi/extension/extension.ts" },
    outdir: folder,
    format: "cjs",
    write: true,
    plugins: [prebuiltLocks, withoutForge, ...plugins],
  });

  copyFileSync(join(import.meta.dirname, "pi-loader.mjs"), join(folder, "pi-extension.mjs"));
  return built;
}

/** Builds the library into `folder`, which must hold the program too: a detached run starts that. */
export async function bundleLibrary(folder) {
  const { metafile } = await build({
    ...SHARED_OPTIONS,
    entryPoints: ["src/apps/library/index.ts"],
    outfile: join(folder, "library.mjs"),
    format: "esm",
    write: true,
    plugins: [prebuiltLocks, withoutForge],
    // The bundled CommonJS packages and the lock's addon need a `require`.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });

  copyFileSync(join(PROJECT_ROOT, "src/apps/library/api.ts"), join(folder, "library.d.mts"));
  return { inputs: Object.keys(metafile.inputs) };
}
