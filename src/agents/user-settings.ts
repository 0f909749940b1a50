import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { LaunchRequest } from "./adapter.ts";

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
