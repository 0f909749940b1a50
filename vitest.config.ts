import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The files that take longest. One of them that began last would keep the run going on a single core. */
const LONGEST =
  /\/(examples|conformance|package|caches|fresh-clone|compiled|javascript|failures|merging|one-gate)\.test/;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((one, other) => rank(one) - rank(other));
  }
}

/**
 * Most files share a worker and its modules, which saves a tenth of the suite's time. Those that change a module, the
 * clock or the environment, teach this process a secret, or open the browser get a worker of their own.
 */
const LEAVES_TRACES = /vi\.(mock|use|stub|spy)|process\.env\.\w+ =|[Ss]ecret|openDashboard/;
const tests = ["src", "test"].flatMap(testsIn);
const isolated = tests.filter((file) => LEAVES_TRACES.test(readFileSync(file, "utf8")));

function testsIn(path: string): string[] {
  return readdirSync(path, { withFileTypes: true }).flatMap((entry) => {
    const inner = `${path}/${entry.name}`;
    if (entry.isDirectory()) return /^(node_modules|\.installed)$/.test(entry.name) ? [] : testsIn(inner);
    return entry.name.endsWith(".test.ts") ? [inner] : [];
  });
}

const common = {
  // The path of a socket holds 104 bytes on macOS, and its own temporary folder takes half of them.
  env: process.platform === "darwin" ? { TMPDIR: "/tmp" } : {},
  expect: { poll: { timeout: 60_000 } },
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Most tests spend some of their time waiting for a process, so one worker a core would leave cores idle.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { ...common, name: "shared", include: tests, exclude: isolated, isolate: false } },
      { test: { ...common, name: "isolated", include: isolated } },
    ],
  },
});
