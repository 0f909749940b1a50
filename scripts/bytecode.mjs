import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

/** Compiles each chunk ahead of time, into the place where launcher.cjs looks. */
export function writeBytecode(folder, chunks) {
  const target = join(folder, "bytecode", `${process.version}-${process.platform}-${process.arch}`);
  mkdirSync(target, { recursive: true });

  // V8 would leave each function until its first call. It takes bytecode only if made under the flags in force.
  setFlagsFromString("--no-lazy");
  const scripts = chunks.map(({ path, code }) => [basename(path), new Script(code, { filename: path })]);
  setFlagsFromString("--lazy");

  for (const [name, script] of scripts) writeFileSync(join(target, `${name}.bin`), script.createCachedData());
}
