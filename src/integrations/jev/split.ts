import type { Inquiry } from "./question.ts";

/** Jev reads 32,000 tokens of state and question, and no token is shorter than a byte. */
const MOST_BYTES = 30_000;

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

/** Deals the questions, each with its subject, into inquiries that Jev can read. Each holds at least one. */
export function splitInquiry({ state, questions, subjectsIn }: Inquiry): Inquiry[] {
  if (subjectsIn === undefined) return [{ state, questions }];

  const subjects = state[subjectsIn] as Record<string, unknown>;
  const room = MOST_BYTES - bytesOf({ ...state, [subjectsIn]: {} });
  const groups: string[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const name of Object.keys(questions)) {
    const size = bytesOf([name, subjects[name], questions[name]]);
    if (used + size > room) {
      groups.push([]);
      used = 0;
    }
    groups.at(-1)?.push(name);
    used += size;
  }

  return groups.map((names) => ({
    state: { ...state, [subjectsIn]: only(names, subjects) },
    questions: only(names, questions),
  }));
}

function only<Value>(names: string[], all: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(all).filter(([name]) => names.includes(name)));
}
