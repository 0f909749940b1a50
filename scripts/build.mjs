import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle, bundleLibrary, PROJECT_ROOT } from "./bundle.mjs";
import { licenceNotices } from "./licences.mjs";

const folder = join(PROJECT_ROOT, "dist");

rmSync(folder, { recursive: true, force: true });
try {
  const built = [await bundle(folder), await bundleLibrary(folder)];
  const inputs = built.flatMap((part) => part.inputs);
  writeFileSync(join(folder, "THIRD-PARTY-NOTICES.txt"), licenceNotices(inputs));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
