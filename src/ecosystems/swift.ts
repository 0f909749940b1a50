import { join } from "node:path";
import type { Ecosystem } from "./ecosystem.ts";

// On macOS, Swift builds manifests in a sandbox of its own, which cannot start inside another.
const TEST = process.platform === "darwin" ? "swift test --disable-sandbox" : "swift test";

export const swift: Ecosystem = {
  manifests: ["Package.swift"],

  async commands({ has }) {
    return has("Package.swift") ? { setup: [], check: [TEST], tools: ["swift"] } : undefined;
  },

  async caches({ downloads }) {
    const modules = join(downloads, "clang-modules");
    return [{ env: { CLANG_MODULE_CACHE_PATH: modules, SWIFTPM_MODULECACHE_OVERRIDE: modules } }];
  },
};
