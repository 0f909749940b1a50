import { join } from "node:path";
import { type Ecosystem, isNotFound, type ProjectFiles, systemInstall } from "./ecosystem.ts";
import { pathFrom } from "./shell-words.ts";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES = ["justfile", "Justfile", ".justfile"];

/** make, and just. */
export const make: Ecosystem = {
  manifests: [...MAKEFILES, ...JUSTFILES],

  async commands(project) {
    const targets = await targetsOf(project);
    const target = ["test", "check"].find((name) => targets.has(name));
    const justfile = await project.text(JUSTFILES.find((name) => project.has(name)) ?? "");
    const recipe = /^@?test( [^:\n]*)?:(?!=)/m.test(justfile) ? "just test" : undefined;

    const check = target ? `make ${target}` : recipe;
    return check ? { setup: [], check: [check], tools: [check] } : undefined;
  },

  async lack(output, _project, env) {
    const compiler = /^g?make(?:\[\d+\])?: (cc|gcc|g\+\+|c\+\+): (No such file|Command not found)/m.exec(
      output,
    )?.[1];
    const missing = isNotFound("make", output) ? "make" : compiler;
    if (!missing) return undefined;

    const remedy = systemInstall(
      { brew: "make gcc", "apt-get": "build-essential", dnf: "make gcc-c++" },
      env,
    );
    return { cause: `${missing} is not installed.`, remedy };
  },

  // ccache goes by the contents of what is compiled.
  caches: async ({ downloads }) => [{ env: { CCACHE_DIR: join(downloads, "ccache") } }],
};

async function targetsOf({ has, text }: ProjectFiles): Promise<Set<string>> {
  const files = new Set(MAKEFILES.filter((name) => has(name)).slice(0, 1));
  const targets = new Set<string>();

  for (const file of files) {
    const makefile = await text(file);
    for (const rule of makefile.match(/^[\w./-][\w./ -]*(?=::?(?![:=]))/gm) ?? []) {
      for (const target of rule.split(" ")) targets.add(target);
    }
    for (const [, names = ""] of makefile.matchAll(/^[-s]?include[ \t](.+)/gm)) {
      for (const name of names.match(/\S+/g) ?? []) files.add(pathFrom(".", name));
    }
  }
  return targets;
}
