import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type * as v from "valibot";
import type { LaunchRequest } from "./adapter.ts";
import { parseEvent } from "./transcript.ts";

const MODEL_PROVIDERS = [
  ...["AI_GATEWAY", "ANT_LING", "AZURE", "AZURE_OPENAI", "BASETEN", "CEREBRAS", "COHERE", "DEEPINFRA"],
  ...["DEEPSEEK", "FIREWORKS", "GEMINI", "GOOGLE_GENERATIVE_AI", "GROQ", "KIMI", "META", "MINIMAX*"],
  ...["MISTRAL", "MOONSHOT", "NVIDIA", "OPENAI", "OPENCODE", "OPENROUTER", "QWEN*", "RADIUS", "TOGETHER"],
  ...["XAI", "XIAOMI*", "ZAI*", "ZHIPU"],
];

/** These open more than a model, so an agent gets them only where its settings name that provider. */
const CLOUD_PROVIDERS: [RegExp, string[]][] = [
  [/bedrock/, ["AWS_*"]],
  [/vertex/, ["GOOGLE_*"]],
  [/huggingface/, ["HF_TOKEN"]],
  [/cloudflare-(?:workers-)?ai/, ["CLOUDFLARE_*"]],
  [/github-copilot/, ["COPILOT_GITHUB_TOKEN"]],
];

export function inHome(env: NodeJS.ProcessEnv, ...names: string[]): string {
  return join(env.HOME || homedir(), ...names);
}

/** Empty if there is no such file. A `.env`, for one, may be the folder of a Python environment. */
export function textOf(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
}

/** The first group of each match. */
export function firstGroups(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);
}

/** For a program that works with any provider, given the text of its settings. */
export function anyProvidersVariables({ args, model }: LaunchRequest, settings: string): string[] {
  const chosen = [...args, model, settings].join("\n");
  return [
    "ANTHROPIC_*",
    ...MODEL_PROVIDERS.map((provider) => `${provider}_API_KEY`),
    ...CLOUD_PROVIDERS.flatMap(([name, variables]) => (name.test(chosen) ? variables : [])),
  ];
}

const TAIL_BYTES = 32 * 1024 * 1024;

/** The files exactly `depth` folders down whose names end so. An agent writes there, so no link is followed. */
export function sessionFiles(folder: string, depth: number, ending: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (depth > 0) return entry.isDirectory() ? sessionFiles(path, depth - 1, ending) : [];
      return entry.isFile() && entry.name.endsWith(ending) ? [path] : [];
    });
  } catch {
    return [];
  }
}

/** The records that the schema describes, among the last lines of a file of JSON lines. */
export function lastRecords<Schema extends v.GenericSchema>(
  path: string,
  schema: Schema,
): v.InferOutput<Schema>[] {
  return tailOf(path)
    .split("\n")
    .map((line) => parseEvent(schema, line))
    .filter((record) => record !== undefined);
}

function tailOf(path: string): string {
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    const { size } = fstatSync(fd);
    const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
    return tail.toString("utf8", 0, readSync(fd, tail, 0, tail.length, size - tail.length));
  } catch {
    // Its usage is then unknown, which is no reason to lose the attempt's record.
    return "";
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
