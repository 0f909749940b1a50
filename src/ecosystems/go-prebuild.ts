import type { Prebuild, ProjectFiles } from "./ecosystem.ts";

// Go finds a compiled package by a hash of its sources and flags. So it does no harm to build too much or too little.

const INPUT = /(^|\/)(go\.(mod|sum|work)|go\.work\.sum)$/;
const CALLS_GO = /(^|[\s;&|(])(go|gotestsum|golangci-lint|ginkgo) /;
const MAY_CALL_GO = /\b(make|just|task|mage)\b|\.sh\b|(^|\s)\.\//;
/** The flags that change how a dependency is compiled. */
const BUILD_FLAG = /(?<=\s)--?(race|trimpath|tags[= ][\w,.]+)(?=\s|$)/g;
const IMPORTS = "deskmoot-imports";

/** A package that cannot be loaded would stop the whole build. */
const IMPORT_LINE = `{{if not (or .Error .DepsErrors (eq .Name "main"))}}import _ "{{.ImportPath}}"{{end}}`;

/** Compiles what the repository imports from the standard library and its dependencies, and runs none of it. */
export async function goPrebuild(
  check: string,
  repository: () => Promise<ProjectFiles>,
  project: ProjectFiles,
): Promise<Prebuild | undefined> {
  const isWrapped = !CALLS_GO.test(check);
  if (isWrapped && !(project.has("go.mod", "go.work") && MAY_CALL_GO.test(check))) return undefined;

  const files = await repository();
  const named = files.paths.filter((path) => INPUT.test(path));
  if (named.length === 0) return undefined;
  const texts = await Promise.all(named.map(async (path) => [path, await files.text(path)] as const));

  const calls = isWrapped ? await project.text("Makefile") : check;
  const flags = [...new Set(calls.match(BUILD_FLAG))].join(" ");
  const enter = /(?:^|&& |\()(cd [\w./-]+) && go /.exec(check)?.[1];
  const steps = [
    ...(enter ? [enter] : []),
    `{ echo package stub; xargs go list -e ${flags} -f '${IMPORT_LINE}' <"$built/${IMPORTS}"; } >stub_test.go`,
    `go test -exec=true ${flags} stub_test.go`,
    ...(/\bgo vet\b/.test(calls) ? ["go vet stub_test.go"] : []),
    // Go writes to this file, so a check must not get a link to it.
    'rm -f "$GOCACHE/trim.txt"',
  ];
  return {
    inputs: Object.fromEntries(texts),
    variables: /^(PATH|GO.*|CGO_.*|CC|CXX|PKG_CONFIG.*)$/,
    days: 1,
    stubs: async () => ({ [IMPORTS]: (await outsideImports(files)).join("\n") }),
    command: steps.join("; "),
    outputs: [],
    seeded: ["go-build", "go-modules"],
  };
}

async function outsideImports({ paths, text }: ProjectFiles): Promise<string[]> {
  const imported = new Set(["testing"]);
  for (const path of paths.filter((each) => each.endsWith(".go"))) {
    for (const [clause] of (await text(path)).matchAll(/^import\s*(\([\s\S]*?^\)|.*)/gm)) {
      for (const [name] of clause.matchAll(/(?<=")\w[\w.~+/-]*(?=")/g)) imported.add(name);
    }
  }

  // Vendored modules are the repository's own files, and Go would download them here.
  const isVendored = paths.some((path) => /(^|\/)vendor\/modules\.txt$/.test(path));
  const sums = await Promise.all(paths.filter((path) => /(^|\/)go\.sum$/.test(path)).map(text));
  const modules = isVendored ? [] : [...new Set(sums.join("\n").match(/^\S+/gm))];
  const isOutside = (name: string): boolean =>
    !/^[^/]*\./.test(name) || modules.some((module) => `${name}/`.startsWith(`${module}/`));
  const isUnfit = /(^|\/)(internal|vendor)(\/|$)|^(C|all|std|cmd|tool|work|main)$|\.\.\./;
  return [...imported].filter((name) => isOutside(name) && !isUnfit.test(name));
}
