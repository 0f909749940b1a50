import { randomInt } from "node:crypto";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const USAGE = "npm run soak -- [--seed N] [--kills N] [--round N] [--program deskmoot.js]";

export interface Options {
  seed: number;
  kills: number;
  /** Plays this round alone. */
  round: number | undefined;
  program: string;
}

export function readOptions(): Options {
  const text = { type: "string" } as const;
  try {
    const { values } = parseArgs({ options: { seed: text, kills: text, round: text, program: text } });
    return {
      seed: wholeNumber("seed", values.seed) ?? randomInt(1, 1_000_000),
      kills: wholeNumber("kills", values.kills) ?? 100,
      round: wholeNumber("round", values.round),
      program: resolve(values.program ?? join(import.meta.dirname, "../dist/deskmoot.js")),
    };
  } catch (error) {
    console.error(`${(error as Error).message}\nusage: ${USAGE}`);
    process.exit(2);
  }
}

function wholeNumber(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`--${flag} takes a whole number from 1 up, not "${text}".`);
}
