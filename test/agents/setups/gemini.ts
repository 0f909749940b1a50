import { geminiApi } from "../dialects/gemini-api.ts";
import { installed, type Setup } from "../setup.ts";

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { maxAttempts: 1, enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  tools: { useRipgrep: false },
};

export const setup: Setup = {
  runtime: "gemini",
  dialect: geminiApi,
  configure: ({ url }) => ({
    entry: { executable: installed(".bin/gemini"), args: ["--model", "gemini-2.5-pro"] },
    // Starting itself a second time doubles its cost. The tests that end its processes take this away.
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "made-up-key", GEMINI_CLI_NO_RELAUNCH: "true" },
    files: { ".gemini/settings.json": JSON.stringify(SETTINGS) },
  }),
};
