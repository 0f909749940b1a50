// Becomes dist/pi-extension.mjs. Node.js keeps a module for good, so without this step Pi's /reload would
// run the old code after an upgrade.
import { createRequire } from "node:module";

const load = createRequire(import.meta.url);

export default function deskmoot(pi) {
  const bundle = load.resolve("./pi-seat.js");
  delete load.cache[bundle];
  load(bundle).default(pi);
}
