import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Each file's bytes and `null` for each folder, by path. A folder comes before what it holds. */
function contentsOf(folder, contents = new Map()) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    contents.set(path, entry.isDirectory() ? null : readFileSync(path));
    if (entry.isDirectory()) contentsOf(path, contents);
  }
  return contents;
}

/** Gives a function that puts the folder back as it is now. It writes only what has changed. */
export function snapshot(folder) {
  const saved = contentsOf(folder);

  return function restore() {
    const present = contentsOf(folder);
    const isKept = (path) => {
      const [then, now] = [saved.get(path), present.get(path)];
      return then && now ? then.equals(now) : then === now;
    };

    for (const path of present.keys()) if (!isKept(path)) rmSync(path, { recursive: true, force: true });
    for (const [path, bytes] of saved) {
      if (isKept(path)) continue;
      if (bytes) writeFileSync(path, bytes);
      else mkdirSync(path);
    }
  };
}
