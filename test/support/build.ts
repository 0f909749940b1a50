import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "../../scripts/bundle.mjs";

/** Builds the CLI into a folder of this test run's own, so that runs at the same time never share a build. */
export default async function buildForTests(project) {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-build-"));
  symlinkSync(join(project.config.root, "node_modules"), join(folder, "node_modules"));

  async function build() {
    try {
      project.provide("build", { program: await bundle(join(folder, "dist")) });
    } catch (error) {
      // Only the tests that start the CLI fail for it.
      project.provide("build", { failure: error.message });
    }
  }

  await build();
  project.onTestsRerun(build);
  return () => rmSync(folder, { recursive: true, force: true });
}
