import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    // Most tests spend some of their time waiting for a process, so one worker a core would leave cores idle.
    maxWorkers: availableParallelism() + 1,
    // The path of a socket holds 104 bytes on macOS, and its own temporary folder takes half of them.
    env: process.platform === "darwin" ? { TMPDIR: "/tmp" } : {},
    expect: { poll: { timeout: 60_000 } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
