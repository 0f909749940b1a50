// Stands in for Claude Code or Codex, and plays the first turn of the file $PLAY that is its own and unplayed.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

// In this mode Claude Code's input stays open, and its first line is the prompt.
const [prompt] = process.argv.includes("--input-format")
  ? await once(createInterface({ input: process.stdin }), "line").finally(() => process.stdin.destroy())
  : [readFileSync(0, "utf8")];
const play = process.env.PLAY;
const emit = (event) => console.log(JSON.stringify(event));

function claim({ hears = "" }, index) {
  return (
    [hears, JSON.stringify(hears).slice(1, -1)].some((words) => prompt.includes(words)) &&
    mkdirSync(`${play}.${index}`, { recursive: true }) !== undefined
  );
}

const turn = JSON.parse(readFileSync(play, "utf8")).find(claim);
const { says, files = {}, runs = "git status --short", result, cost = 0.12 } = turn;
const answer = result
  ? `${says}\n\n\`\`\`json\n${JSON.stringify({ summary: says, ...result })}\n\`\`\``
  : says;
const tokens = { input: Math.round(cost * 91_300), output: Math.round(cost * 7_900) };

for (const [path, content] of Object.entries(files)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
// So that the dearer turns are the longer ones on a timeline.
await sleep(cost * 500);

function speakAsClaude() {
  const calls = [
    ...Object.keys(files).map((path) => ({ name: "Edit", input: { file_path: path } })),
    { name: "Bash", input: { command: runs } },
  ];
  emit({ type: "system", subtype: "init", session_id: randomUUID() });
  for (const [index, call] of calls.entries()) {
    const id = `tool_${index}`;
    emit({ type: "assistant", message: { content: [{ type: "tool_use", id, ...call }] } });
    emit({ type: "user", message: { content: [{ type: "tool_result", tool_use_id: id, content: "ok" }] } });
  }
  emit({ type: "assistant", message: { content: [{ type: "text", text: says }] } });

  const modelUsage = { model: { inputTokens: tokens.input, outputTokens: tokens.output, costUSD: cost } };
  emit({ type: "result", subtype: "success", is_error: false, result: answer, modelUsage });
}

function speakAsCodex() {
  const call = { type: "command_execution", id: "item_0", command: runs };
  emit({ type: "thread.started", thread_id: randomUUID() });
  emit({ type: "item.started", item: { ...call, status: "in_progress" } });
  emit({ type: "item.completed", item: { ...call, status: "completed" } });
  emit({ type: "item.completed", item: { type: "agent_message", text: answer } });
  emit({ type: "turn.completed", usage: { input_tokens: tokens.input, output_tokens: tokens.output } });
}

if (process.argv[2] === "exec") speakAsCodex();
else speakAsClaude();
