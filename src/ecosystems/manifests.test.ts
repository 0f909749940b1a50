import { expect, test } from "vitest";
import { isManifest } from "./manifests.ts";

test("manifests, lockfiles and package settings count at any depth", () => {
  const manifests = [
    "package.json",
    "a/b/yarn.lock",
    "web/.npmrc",
    "requirements-dev.txt",
    ".cargo/config.toml",
  ];
  const others = ["src/package.ts", "my-package.json", "docs/requirements.md", "config.toml"];
  expect([...manifests, ...others].filter(isManifest)).toEqual(manifests);
});
