import { claudeWiring } from "./agents/claude.ts";
import { codexWiring } from "./agents/codex.ts";
import { geminiWiring } from "./agents/gemini.ts";
import { openCodeWiring } from "./agents/opencode.ts";
import { piWiring } from "./agents/pi.ts";

export const AGENTS = { claude: claudeWiring, codex: codexWiring, gemini: geminiWiring, opencode: openCodeWiring, pi: piWiring };

export type AgentName = keyof typeof AGENTS;

export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];
