import { readFileSync } from "node:fs";
import { cruise } from "dependency-cruiser";
import { layerFaults } from "./layers.mjs";

const { output } = await cruise(["src"], {
  exclude: "node_modules|\\.test\\.ts$",
  tsPreCompilationDeps: true,
  skipAnalysisNotInRules: true,
});

const files = output.modules
  .filter(({ source }) => source.startsWith("src/"))
  .map(({ source, dependencies }) => ({
    path: source,
    text: readFileSync(source, "utf8"),
    imports: dependencies.map(({ resolved, dependencyTypes }) => ({
      path: resolved,
      isType: dependencyTypes.includes("type-only"),
    })),
  }));

const faults = layerFaults(files);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length === 0 ? 0 : 1;
