import { Graph, layout } from "@dagrejs/dagre";
import QuickLRU from "quick-lru";

const SMALLEST_BOX = { width: 184, height: 60 };
/** A name is set in a monospace font, of these measures. */
const NAME = { letterWidth: 8, lineHeight: 18, padding: 26, mostInLine: 32 };
const MOST_BOXES = 80;
/** An arrow is laid out once for each column that it reaches, and the time grows faster than their number. */
const MOST_ARROW_PIECES = 240;

export interface Point {
  x: number;
  y: number;
}

interface Box {
  width: number;
  height: number;
}

export interface GraphLayout {
  width: number;
  height: number;
  box: Box;
  /** The top left corner of each stage's box, in the order of the stages. */
  corners: Point[];
  arrows: Point[][];
}

interface Needing {
  name: string;
  needs: string[];
}

/** An open page asks again at every change, and the shape is nearly always the same. */
const remembered = new QuickLRU<string, GraphLayout>({ maxSize: 8 });

/** Left to right, or null for a graph too large to read. Each stage must come after all that it needs. */
export function layOutStages(stages: Needing[]): GraphLayout | null {
  if (stages.length === 0 || stages.length > MOST_BOXES) return null;

  // The library keeps its nodes in plain objects, where a name such as `constructor` is taken.
  const places = new Map(stages.map(({ name }, index) => [name, index]));
  const needs = stages.map((stage) => stage.needs.flatMap((name) => places.get(name) ?? []));
  if (arrowPieces(needs) > MOST_ARROW_PIECES) return null;

  const box = boxFor(stages);
  const shape = JSON.stringify([needs, box]);
  const laidOut = remembered.get(shape) ?? layOut(needs, box);
  remembered.set(shape, laidOut);
  return laidOut;
}

/** Holds the longest name whole, since names often differ only in their middle or at their end. */
function boxFor(stages: Needing[]): Box {
  // Beyond Latin and its neighbours, a letter may be twice as wide.
  const lengths = stages.map(({ name }) => name.replace(/[\u1100-\uffff]/g, "..").length);
  const inLine = Math.min(NAME.mostInLine, Math.max(1, ...lengths));
  const lines = Math.ceil(Math.max(1, ...lengths) / inLine);
  return {
    width: Math.max(SMALLEST_BOX.width, inLine * NAME.letterWidth + NAME.padding),
    height: SMALLEST_BOX.height + (lines - 1) * NAME.lineHeight,
  };
}

function layOut(needs: number[][], box: Box): GraphLayout {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 18, ranksep: 48, edgesep: 14, marginx: 6, marginy: 6 });
  for (const [index, needed] of needs.entries()) {
    graph.setNode(`s${index}`, { ...box });
    for (const need of needed) graph.setEdge(`s${need}`, `s${index}`, {});
  }
  // The search for fewer crossings would shuffle stages that stand side by side out of the file's order.
  layout(graph, { disableOptimalOrderHeuristic: true });

  const leftOf = ({ x, y }: Point): Point => ({ x: x - box.width / 2, y });
  const rightOf = ({ x, y }: Point): Point => ({ x: x + box.width / 2, y });

  const corners = needs.map((_needed, index) => {
    const { x, y } = graph.node(`s${index}`);
    return { x: x - box.width / 2, y: y - box.height / 2 };
  });
  const arrows = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    // Every second point lies in a column that the arrow passes; the others are in the gaps between.
    const passed = (graph.edge(edge).points as Point[])
      .slice(1, -1)
      .filter((_point, index) => index % 2 === 1);
    return [rightOf(from), ...passed.flatMap((point) => [leftOf(point), rightOf(point)]), leftOf(to)];
  });

  const { width, height } = graph.graph();
  const lowest = Math.max(height, ...arrows.flat().map(({ y }) => y + 6));
  return { width, height: lowest, box, corners, arrows };
}

function arrowPieces(needs: number[][]): number {
  const columns: number[] = [];
  let pieces = 0;
  for (const needed of needs) {
    const before = needed.map((need) => columns[need] ?? 0);
    const column = Math.max(0, ...before) + 1;
    columns.push(column);
    for (const start of before) pieces += column - start;
  }
  return pieces;
}
