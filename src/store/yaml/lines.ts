import { createRequire } from "node:module";
import type { Node, Pair, YAMLMap } from "yaml";
import type { Path } from "../../base/schema.ts";

type YamlPackage = typeof import("yaml");

/**
 * The `yaml` package keeps comments and positions, which js-yaml cannot. But it takes twice as long to load and
 * over four times as long to parse, so only files that need it pay.
 */
export function yamlPackage(): YamlPackage {
  // The bundler follows a plain `require`, which does not exist when the source runs as it is.
  return typeof require === "function" ? require("yaml") : createRequire(import.meta.url)("yaml");
}

const MOST_CHARACTERS = 8 * 1024 * 1024;
const MOST_MARKS = 250_000;

/** The package takes some kilobytes of memory for each line or item. */
export function isTooLargeToLayOut(text: string): boolean {
  return text.length > MOST_CHARACTERS || text.split(/[\n,]/, MOST_MARKS + 1).length > MOST_MARKS;
}

/** Where things stand in a file, unless it is huge. It takes the slower parser, so make one only when needed. */
export class Lines {
  private readonly yaml = yamlPackage();
  private readonly counter = new this.yaml.LineCounter();
  private readonly pairs = new Map<YAMLMap, Map<string, Pair>>();
  private readonly top: unknown;
  private readonly isHuge: boolean;

  constructor(text: string) {
    const options = { lineCounter: this.counter, schema: "failsafe", uniqueKeys: false, prettyErrors: false };
    this.isHuge = isTooLargeToLayOut(text);
    this.top = this.isHuge ? null : this.yaml.parseDocument(text, options).contents;
  }

  /** The line of a field or, if it is missing, of the nearest thing that should hold it. */
  of(path: Path): number | undefined {
    const nodes = [this.top, ...this.stepsAlong(path).map(({ key, value }) => key ?? value)];
    return (
      nodes.map((node) => this.lineOf(node)).findLast((line) => line !== undefined) ??
      (this.isHuge ? undefined : 1)
    );
  }

  /** Where the key at the end of the path starts and ends, unless an alias or a merge brings it there. */
  keyRange(path: Path): [number, number] | undefined {
    const key = this.stepsAlong(path).at(-1)?.key;
    return this.yaml.isScalar(key) && key.range ? [key.range[0], key.range[1]] : undefined;
  }

  repeatedKeys(): { line?: number; key: string }[] {
    const repeats: { line?: number; key: string }[] = [];
    this.yaml.visit(this.top as Node, {
      Map: (_, map) => {
        const seen = new Set<string>();
        for (const { key } of map.items) {
          if (seen.has(String(key))) repeats.push({ line: this.lineOf(key), key: String(key) });
          seen.add(String(key));
        }
      },
    });
    return repeats;
  }

  private stepsAlong(path: Path): { key: unknown; value: unknown }[] {
    let value = this.top;
    return path.map((step) => {
      const pair = this.yaml.isMap(value) ? this.pairsOf(value).get(String(step)) : undefined;
      value = this.yaml.isSeq(value) ? value.items[Number(step)] : pair?.value;
      return { key: pair?.key, value };
    });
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
