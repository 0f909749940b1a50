import { chatCompletions } from "../dialects/chat-completions.ts";
import { installed, type Setup } from "../setup.ts";

const provider = (url: string) => ({
  baseUrl: `${url}/v1`,
  api: "openai-completions",
  apiKey: "made-up-key",
  models: [{ id: "model", contextWindow: 2_000_000, input: ["text", "image"] }],
});

export const setup: Setup = {
  runtime: "pi",
  dialect: chatCompletions("path"),
  configure: ({ url }) => ({
    // Pi needs a newer Node.js than the one that runs the tests.
    entry: {
      executable: installed("node/bin/node"),
      args: [installed(".bin/pi"), "--model", "scripted/model"],
    },
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    files: {
      ".pi/agent/models.json": JSON.stringify({ providers: { scripted: provider(url) } }),
      ".pi/agent/settings.json": JSON.stringify({ retry: { enabled: false } }),
    },
  }),
};
