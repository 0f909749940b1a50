import { type AST, RegExpParser } from "@eslint-community/regexpp";
import picomatch from "picomatch";
import { Refusal } from "./refusal.ts";
import { cut } from "./wording.ts";

export const LONGEST_GLOB = 500;

const MOST_STATES = 20_000;

/** Where a match may stand. `next` holds indexes of further states. */
type State =
  | { kind: "end" }
  | { kind: "choice"; next: number[] }
  | { kind: "read"; expression: RegExp; next: number }
  | { kind: "look"; start: number; negate: boolean; next: number };

/**
 * Whether a whole text matches the glob, as picomatch reads it. JavaScript's engine would take exponential time
 * over its expression for `*a*a*a*a*b`, and linear engines lack the lookaheads in it. So the expression is run
 * here, where no state is tried twice at one place in the text.
 */
export function globMatcher(glob: string, options?: picomatch.PicomatchOptions): (text: string) => boolean {
  const { states, start } = compile(glob, picomatch.makeRe(glob, options));
  return (text) => text === glob || reachesEnd(states, text, start, 0, new Map());
}

function compile(glob: string, { source, flags }: RegExp): { states: State[]; start: number } {
  const states: State[] = [{ kind: "end" }];
  const refuse = (flaw: string): never => {
    throw new Refusal("bad-glob", `The glob ${cut(glob, 61)} ${flaw}.`, {
      hint: "Write it with *, **, ?, [abc] and {a,b}, or split it into several.",
    });
  };
  const add = (state: State): number =>
    states.length < MOST_STATES ? states.push(state) - 1 : refuse("is too involved");

  const anyOf = (alternatives: AST.Alternative[], next: number): number => {
    const starts = alternatives.map(({ elements }) =>
      elements.reduceRight((rest, each) => one(each, rest), next),
    );
    return add({ kind: "choice", next: starts });
  };

  const repeated = ({ element, min, max }: AST.Quantifier, next: number): number => {
    let start = next;
    if (max === Number.POSITIVE_INFINITY) {
      const ways = [next];
      start = add({ kind: "choice", next: ways });
      const body = one(element, start);
      ways.push(body);
      if (min === 1) return body;
    } else {
      for (let count = min; count < max; count++)
        start = add({ kind: "choice", next: [next, one(element, start)] });
    }
    for (let count = 0; count < min; count++) start = one(element, start);
    return start;
  };

  const one = (node: AST.Element, next: number): number => {
    if (node.type === "Group" || node.type === "CapturingGroup") return anyOf(node.alternatives, next);
    if (node.type === "Quantifier") return repeated(node, next);
    if (node.type === "Backreference") return refuse("refers back to a group");
    if (node.type === "Assertion" && node.kind === "lookbehind") return refuse("looks behind");
    if (node.type === "Assertion" && node.kind === "lookahead") {
      return add({ kind: "look", start: anyOf(node.alternatives, 0), negate: node.negate, next });
    }
    const piece = node.type === "Character" ? `\\u${node.value.toString(16).padStart(4, "0")}` : node.raw;
    return add({ kind: "read", expression: new RegExp(piece, `${flags}y`), next });
  };

  return { states, start: anyOf(new RegExpParser().parsePattern(source).alternatives, 0) };
}

/** A state at a place in the text is one number. `looked` keeps what each lookahead found there. */
function reachesEnd(
  states: State[],
  text: string,
  start: number,
  from: number,
  looked: Map<number, boolean>,
): boolean {
  const size = states.length;
  const pending = [from * size + start];
  const tried = new Set<number>();

  for (let step = pending.pop(); step !== undefined; step = pending.pop()) {
    const [state, at] = [states[step % size], Math.floor(step / size)];
    switch (state?.kind) {
      case "end":
        return true;
      case "choice":
        if (!tried.has(step)) for (const next of state.next) pending.push(at * size + next);
        tried.add(step);
        break;
      case "read":
        state.expression.lastIndex = at;
        if (state.expression.test(text)) pending.push(state.expression.lastIndex * size + state.next);
        break;
      case "look": {
        const found = looked.get(step) ?? reachesEnd(states, text, state.start, at, looked);
        looked.set(step, found);
        if (found !== state.negate) pending.push(at * size + state.next);
      }
    }
  }
  return false;
}
