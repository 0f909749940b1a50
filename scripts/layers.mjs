// The rules that keep the names of the folders in src/ true.
import { dirname } from "node:path";

/** From the top down. A folder may import only its own row and the rows below it. */
const LAYERS = [
  ["apps"],
  ["commands"],
  ["registry.ts"],
  ["integrations", "features"],
  ["engine"],
  ["agents"],
  ["process"],
  ["desk", "ecosystems"],
  ["git"],
  ["store"],
  ["base"],
];

const FLOW = /^src\/(features|integrations)\/(.+\/)?flow(\.ts$|\/)/;
const FEATURE = /^src\/(features|integrations)\//;
const HAS_EFFECTS =
  /^(node:)?(fs|child_process|net|http|os|timers)\b|^src\/(git|process|store)\/|^src\/engine\/(context|work)\.ts$/;
const NOT_REPEATABLE =
  /\basync\b|\bawait\b|Date\.now\(|new Date\(\)|Math\.random\(|\b(now|randomHex)\(|process\.env/;
const BROWSER = "src/apps/dashboard/web/";

/**
 * @param {{ path: string, text: string, imports: { path: string, isType: boolean }[] }[]} files
 * @returns {string[]} One sentence for each breach.
 */
export function layerFaults(files) {
  return [...files.flatMap(faultsIn), ...fileCycles(files), ...folderCycles(files)];
}

function layerOf(path) {
  return LAYERS.findIndex((row) => row.includes(path.split("/")[1]));
}

function faultsIn({ path, text, imports }) {
  if (layerOf(path) < 0) return [`${path} is in no layer.`];

  const faults = imports.flatMap((imported) => {
    const reason = objectionTo(path, imported);
    return reason ? [`${path} imports ${imported.path}, ${reason}.`] : [];
  });
  const code = text.replace(/\/\*.*?\*\/|\/\/.*?$/gms, "");
  const effect = FLOW.test(path) && NOT_REPEATABLE.exec(code)?.[0];
  return effect
    ? [...faults, `${path} is part of a flow, which is replayed, but holds \`${effect}\`.`]
    : faults;
}

function objectionTo(from, { path, isType }) {
  if (/^(test|scripts|bench|soak)\//.test(path)) return "which is no part of the product";
  if (FLOW.test(from) && HAS_EFFECTS.test(path)) return "but a flow is pure";
  if (!path.startsWith("src/")) return undefined;

  if (layerOf(path) < layerOf(from)) return "which lies above it";
  if (isType) return undefined;
  if (from.startsWith(BROWSER) && !path.startsWith(BROWSER))
    return "but the browser takes only types from outside";
  if (FLOW.test(from) && FEATURE.test(path) && !FLOW.test(path))
    return "but a flow takes only types from a feature's other files";
  return undefined;
}

/** Types are gone at run time, so a cycle that passes through one does no harm. */
function fileCycles(files) {
  const edges = files.flatMap(({ path, imports }) =>
    imports.filter(({ isType }) => !isType).map((imported) => [path, imported.path]),
  );
  return cyclesIn(edges).map((cycle) => `These files import each other: ${cycle.join(" → ")}.`);
}

function folderCycles(files) {
  const edges = files.flatMap(({ path, imports }) =>
    imports.flatMap((imported) =>
      imported.path.startsWith("src/") ? siblingsHolding(path, imported.path) : [],
    ),
  );
  return cyclesIn(edges).map((cycle) => `These folders import each other: ${cycle.join(" → ")}.`);
}

/** The two folders of one parent that hold these files, if there are two. Features and integrations are all siblings. */
function siblingsHolding(from, to) {
  const [one, other] = [from, to].map((path) => dirname(path).split("/"));
  const parting = one.findIndex((name, depth) => name !== other[depth]);
  if (parting < 0 || parting >= other.length) return [];

  const depth = parting === 1 && FEATURE.test(from) && FEATURE.test(to) ? 3 : parting + 1;
  return [[one.slice(0, depth).join("/"), other.slice(0, depth).join("/")]];
}

function cyclesIn(edges) {
  const next = new Map();
  for (const [from, to] of edges) next.set(from, (next.get(from) ?? new Set()).add(to));

  const cycles = [];
  const finished = new Set();
  function visit(node, trail) {
    if (trail.includes(node)) cycles.push([...trail.slice(trail.indexOf(node)), node]);
    else if (!finished.has(node)) {
      for (const each of next.get(node) ?? []) visit(each, [...trail, node]);
      finished.add(node);
    }
  }
  for (const node of next.keys()) visit(node, []);
  return cycles;
}
