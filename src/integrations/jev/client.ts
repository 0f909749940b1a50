import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Routing } from "./flow.ts";
import { ROUTING_QUESTIONS, routingFrom } from "./flow.ts";
import type { Inquiry, JudgedAnswer, Judgment } from "./question.ts";

const KEYCHAIN_ITEM = "atdd-workflow.typesafe";
const KEYCHAIN_PATIENCE_MS = 1000;

const MACHINE = { platform: process.platform, security: "/usr/bin/security" };

/** Jev reads 32,000 tokens of state and question, and no token is shorter than a byte. */
const MOST_BYTES = 30_000;

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

const REQUESTS_AT_ONCE = 5;

export const NO_KEY = "There is no TypeSafe key.";
export const WITHHELD = "Jev is not told what came from a file that Git ignores.";

/** Never throws. Without a key nothing is sent, and the SDK is not even loaded. */
export async function askJev<Name extends string>(
  inquiry: Inquiry<Name>,
  env: NodeJS.ProcessEnv,
): Promise<Judgment<Name>> {
  const key = await findKey(env);
  if (!key) return { available: false, reason: NO_KEY };

  const { send } = await import("./send.ts");
  const parts = splitInquiry(inquiry);
  const answers = {} as Record<Name, JudgedAnswer>;
  let model: string | undefined;
  while (parts.length > 0) {
    const sent = parts.splice(0, REQUESTS_AT_ONCE).map((part) => send(part, key, env));
    for (const judgment of await Promise.all(sent)) {
      if (!judgment.available) return judgment;
      Object.assign(answers, judgment.answers);
      model = judgment.model;
    }
  }
  return { available: true, model, answers };
}

/** How wide a review must be. Never throws: an absent or unsure Jev means `SYSTEM`. */
export async function routeReview(state: Inquiry["state"], env: NodeJS.ProcessEnv): Promise<Routing> {
  const judgment = await askJev({ state, questions: ROUTING_QUESTIONS }, env);
  return routingFrom(judgment.available ? judgment.answers : undefined);
}

/** The TypeSafe key: from the environment, else on macOS from the user's Keychain. */
export async function findKey(env: NodeJS.ProcessEnv, machine = MACHINE): Promise<string | undefined> {
  const given = env.TYPESAFE_API_KEY?.trim();
  if (given) return given;
  if (machine.platform !== "darwin" || !env.USER) return undefined;

  const args = ["find-generic-password", "-s", KEYCHAIN_ITEM, "-a", env.USER, "-w"];
  try {
    const { stdout } = await promisify(execFile)(machine.security, args, {
      env,
      timeout: KEYCHAIN_PATIENCE_MS,
      killSignal: "SIGKILL",
    });
    return stdout.trim() || undefined;
  } catch {
    // No such item, or a locked Keychain. The error holds the program's output, so it goes no further.
    return undefined;
  }
}

/** Deals the questions, each with its subject, into inquiries that Jev can read. Each holds at least one. */
function splitInquiry({ state, questions, subjectsIn }: Inquiry): Inquiry[] {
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
