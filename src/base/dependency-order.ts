const LONGEST_CYCLE_SHOWN = 20;

export interface Cycle {
  /** The one whose need closes the cycle, and that need. */
  name: string;
  need: string;
  /** `a → b → a`, where each needs the next. */
  shown: string;
}

/**
 * Puts each name after all that it needs, and otherwise keeps the written order. The walk has its own stack,
 * since a chain may be longer than the call stack is deep.
 */
export function dependencyOrder(needs: Map<string, string[]>): { order: string[]; cycles: Cycle[] } {
  const placed = new Set<string>();
  const cycles: Cycle[] = [];
  const trail: { name: string; unvisited: Iterator<string> }[] = [];
  const depths = new Map<string, number>();

  function enter(name: string): void {
    depths.set(name, trail.length);
    trail.push({ name, unvisited: (needs.get(name) ?? []).values() });
  }

  for (const start of needs.keys()) {
    if (!placed.has(start)) enter(start);

    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const { done, value: need } = step.unvisited.next();
      if (done) {
        placed.add(step.name);
        trail.pop();
      } else if (!placed.has(need)) {
        const depth = depths.get(need);
        if (depth === undefined) enter(need);
        else cycles.push({ name: step.name, need, shown: showCycle(step.name, trail, depth) });
      }
    }
  }
  return { order: [...placed], cycles };
}

function showCycle(last: string, trail: { name: string }[], depth: number): string {
  const names = trail.slice(depth, depth + LONGEST_CYCLE_SHOWN).map(({ name }) => name);
  const hidden = trail.length - depth - names.length - 1;
  const rest = hidden < 0 ? [] : hidden === 0 ? [last] : [`(${hidden} more)`, last];
  return [last, ...names, ...rest].join(" → ");
}
