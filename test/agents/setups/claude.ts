import { anthropicMessages } from "../dialects/anthropic-messages.ts";
import { installed, type Setup } from "../setup.ts";

export const setup: Setup = {
  runtime: "claude",
  dialect: anthropicMessages,
  configure: ({ url }) => ({
    entry: { executable: installed(".bin/claude"), args: ["--model", "sonnet"] },
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "made-up-key",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
      DISABLE_AUTOUPDATER: "1",
    },
    files: {},
  }),
};
