import { openaiResponses } from "../dialects/openai-responses.ts";
import { installed, type Setup } from "../setup.ts";

const config = (url: string) => `
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;

export const setup: Setup = {
  runtime: "codex",
  dialect: openaiResponses,
  configure: ({ url }) => ({
    entry: { executable: installed(".bin/codex"), args: ["--model", "gpt-5.5"] },
    env: { SCRIPTED_KEY: "made-up-key" },
    files: { ".codex/config.toml": config(url) },
  }),
};
