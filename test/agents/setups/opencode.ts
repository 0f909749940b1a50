import { chatCompletions } from "../dialects/chat-completions.ts";
import { installed, type Setup } from "../setup.ts";

const provider = (url: string) => ({
  npm: "@ai-sdk/openai-compatible",
  options: { baseURL: `${url}/v1`, apiKey: "made-up-key" },
  models: { model: { modalities: { input: ["text", "image"], output: ["text"] } } },
});

// OpenCode downloads its plugin package unless its config folder shows that as installed.
const PLUGIN_INSTALLED = {
  ".config/opencode/node_modules/.keep": "",
  ".config/opencode/package-lock.json": JSON.stringify({
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  }),
};

export const setup: Setup = {
  runtime: "opencode",
  dialect: chatCompletions("filePath"),
  configure: ({ url }) => ({
    entry: { executable: installed(".bin/opencode"), args: ["--model", "scripted/model"] },
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        enabled_providers: ["scripted"],
        provider: { scripted: provider(url) },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    },
    files: PLUGIN_INSTALLED,
  }),
};
