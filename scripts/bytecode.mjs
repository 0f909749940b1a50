// Without bytecode, `task open` and `inbox` take 2.7 to 3 times as long as `node -e 0`, where the target is 2.5.
// `module.enableCompileCache` can take its place once Node.js 22 is the oldest that we support.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { transform } from "esbuild";

/** Writes esbuild's chunks, their bytecode and the launcher into `folder`, and gives the launcher's path. */
export async function writeProgram(folder, outputFiles) {
  const chunks = await Promise.all(outputFiles.map(forLauncher));
  const program = join(folder, "deskmoot.js");

  mkdirSync(folder, { recursive: true });
  for (const { path, code } of chunks) writeFileSync(path, code);
  writeBytecode(folder, chunks);
  writeFileSync(join(folder, "package.json"), '{ "type": "commonjs" }\n');
  writeFileSync(program, readFileSync(join(import.meta.dirname, "launcher.cjs")), { mode: 0o755 });
  return program;
}

/** esbuild splits only ES modules into chunks, but a CommonJS function starts much sooner. */
async function forLauncher({ path, text }) {
  const { code } = await transform(text, {
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__fileUrl", "import.meta.dirname": "__dirname" },
  });

  const lines = [
    '(function (exports, require, module, __filename, __dirname) { "use strict";',
    code.includes("__fileUrl") && 'const __fileUrl = require("node:url").pathToFileURL(__filename).href;',
    code,
    "})",
  ];
  return { path, code: lines.filter(Boolean).join("\n") };
}

/** Compiles each chunk ahead of time, into the place where launcher.cjs looks. */
function writeBytecode(folder, chunks) {
  const target = join(folder, "bytecode", `${process.version}-${process.platform}-${process.arch}`);
  mkdirSync(target, { recursive: true });

  // V8 would leave each function until its first call. It takes bytecode only if made under the flags in force.
  setFlagsFromString("--no-lazy");
  const scripts = chunks.map(({ path, code }) => [basename(path), new Script(code, { filename: path })]);
  setFlagsFromString("--lazy");

  for (const [name, script] of scripts) writeFileSync(join(target, `${name}.bin`), script.createCachedData());
}
