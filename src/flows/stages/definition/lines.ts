import type { Node, Pair, YAMLMap } from "yaml";
import type { Path } from "../../../store/issues.ts";
import { yamlPackage } from "../../../store/yaml-package.ts";
import { type Fault, quote } from "./fault.ts";

/** Where things stand in a file. It takes the slower parser, so it is made only once there is a fault. */
export class Lines {
  private readonly yaml = yamlPackage();
  private readonly counter = new this.yaml.LineCounter();
  private readonly pairs = new Map<YAMLMap, Map<string, Pair>>();
  private readonly top: unknown;

  constructor(text: string) {
    const options = { lineCounter: this.counter, schema: "failsafe", uniqueKeys: false, prettyErrors: false };
    this.top = this.yaml.parseDocument(text, options).contents;
  }

  /** The line of a field or, if it is missing, of the nearest thing that should hold it. */
  of(path: Path): number {
    let node = this.top;
    let line = this.lineOf(node) ?? 1;

    for (const step of path) {
      const pair = this.yaml.isMap(node) ? this.pairsOf(node).get(String(step)) : undefined;
      node = this.yaml.isSeq(node) ? node.items[Number(step)] : pair?.value;
      line = this.lineOf(pair?.key ?? node) ?? line;
    }
    return line;
  }

  repeatedKeys(): Fault[] {
    const faults: Fault[] = [];
    this.yaml.visit(this.top as Node, {
      Map: (_, map) => {
        const seen = new Set<string>();
        for (const { key } of map.items) {
          if (seen.has(String(key)))
            faults.push({ line: this.lineOf(key), message: `Duplicate key ${quote(String(key))}.` });
          seen.add(String(key));
        }
      },
    });
    return faults;
  }

  private pairsOf(map: YAMLMap): Map<string, Pair> {
    const pairs = this.pairs.get(map) ?? new Map(map.items.map((pair) => [String(pair.key), pair]));
    this.pairs.set(map, pairs);
    return pairs;
  }

  private lineOf(node: unknown): number | undefined {
    return this.yaml.isNode(node) && node.range ? this.counter.linePos(node.range[0]).line : undefined;
  }
}
