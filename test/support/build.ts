import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build as esbuild } from "esbuild";
import { bundle, PROJECT_ROOT, prebuiltLocks } from "../../scripts/bundle.mjs";

/** Builds the CLI into a folder of this test run's own, so that runs at the same time never share a build. */
export default async function buildForTests(project) {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-build-"));
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(folder, "node_modules"));

  async function build() {
    const { program } = await bundle(join(folder, "dist"));
    project.provide("build", { program });
    project.provide("herdr", await bundleHerdrStandIn(join(folder, "herdr.cjs")));
  }

  await build();
  project.onTestsRerun(build);
  return () => rmSync(folder, { recursive: true, force: true });
}

/** It is started hundreds of times, and as one file it starts in half the time. */
async function bundleHerdrStandIn(outfile) {
  const entry = join(PROJECT_ROOT, "test/integrations/herdr/stand-in/main.mjs");
  await esbuild({
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: "node",
    define: { "import.meta.url": JSON.stringify(pathToFileURL(entry)) },
    plugins: [prebuiltLocks],
  });
  return outfile;
}
