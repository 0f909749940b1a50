#!/usr/bin/env node
// Becomes dist/deskmoot.js. It loads the chunks beside it with the bytecode that the build compiled for them,
// which Node.js 20 cannot do by itself. Under any other Node.js than the build's, they are compiled as usual.
const { existsSync, readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const bytecodeFolder = `${__dirname}/bytecode/${process.version}-${process.platform}-${process.arch}`;
const hasBytecode = existsSync(bytecodeFolder);
const modules = new Map();

function load(name) {
  if (!name.startsWith("./")) return require(name);

  if (!modules.has(name)) {
    const filename = `${__dirname}/${name.slice(2)}`;
    const cachedData = hasBytecode ? readFileSync(`${bytecodeFolder}/${name.slice(2)}.bin`) : undefined;
    const define = new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext();

    const module = { exports: {} };
    define(module.exports, load, module, filename, __dirname);
    modules.set(name, module);
  }
  return modules.get(name).exports;
}

load("./main.js");
