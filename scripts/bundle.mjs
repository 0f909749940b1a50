import { join } from "node:path";
import { build } from "esbuild";

export async function bundle(folder) {
  await build({
    absWorkingDir: join(import.meta.dirname, ".."),
    entryPoints: { deskmoot: "src/cli/main.ts" },
    outdir: folder,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    external: ["fs-native-extensions"],
    logLevel: "silent",
  });
  return join(folder, "deskmoot.js");
}
