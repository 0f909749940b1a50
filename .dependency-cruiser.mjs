/** The folders of src/, from the top down. A folder may import only itself and the rows below it. */
const LAYERS = [
  ["cli"],
  ["mcp", "dashboard", "library", "pi"],
  ["commands"],
  ["flows"],
  ["jobs", "hosts", "services"],
  ["agents", "desk"],
  ["git"],
  ["store"],
];

const anyOf = (folders) => `^src/(${folders.join("|")})/`;

const layerRules = LAYERS.flatMap((row, depth) =>
  row.map((folder) => ({
    name: `${folder}-imports-only-lower-layers`,
    from: { path: anyOf([folder]) },
    to: { path: "^src/", pathNot: anyOf([folder, ...LAYERS.slice(depth + 1).flat()]) },
  })),
);

const rules = [
  ...layerRules,
  { name: "every-file-is-in-a-layer", from: { path: "^src/", pathNot: anyOf(LAYERS.flat()) }, to: {} },
  {
    name: "the-browser-imports-only-types-from-outside",
    from: { path: "^src/apps/dashboard/web/" },
    to: { path: "^src/", pathNot: "^src/apps/dashboard/web/", dependencyTypesNot: ["type-only"] },
  },
  { name: "no-cycles", from: {}, to: { circular: true } },
  {
    name: "no-test-or-script-in-the-product",
    from: { path: "^src/" },
    to: { path: "^(test|scripts|bench)/" },
  },
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    exclude: "node_modules|\\.test\\.ts$",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
