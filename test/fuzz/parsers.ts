import { ADAPTERS } from "../../src/agents/adapters.ts";
import { simpleCommands } from "../../src/agents/arguments.ts";
import { EventReader } from "../../src/agents/event-reader.ts";
import { providerFailure } from "../../src/agents/failures.ts";
import { readResult } from "../../src/agents/result.ts";
import { isAllowedCommand } from "../../src/agents/runtimes/acp-turn.ts";
import { findRoute, tokenize } from "../../src/apps/cli/arguments.ts";
import { COMMANDS } from "../../src/apps/cli/commands.ts";
import { assignTokens } from "../../src/apps/cli/input.ts";
import { unknownCommand } from "../../src/apps/cli/usage-errors.ts";
import { entriesIn } from "../../src/apps/dashboard/api/job/log.ts";
import { waysOn } from "../../src/apps/dashboard/web/parts/command.tsx";
import { markdownHtml } from "../../src/apps/dashboard/web/parts/markdown-html.ts";
import { safeText } from "../../src/base/safe-text.ts";
import { parseDuration } from "../../src/base/time.ts";
import { field } from "../../src/commands/call/fields.ts";
import { convert } from "../../src/commands/call/input.ts";
import { protectedAmong } from "../../src/desk/gate/changed-paths.ts";
import { labelFromName } from "../../src/desk/journal/entries.ts";
import { isFitForPrompts } from "../../src/desk/journal/memory-filter.ts";
import { quoteBareTemplates } from "../../src/desk/projects/project.ts";
import { parseAddress } from "../../src/desk/seats/address.ts";
import { parseHandover } from "../../src/desk/seats/handover-text.ts";
import { fillTemplate } from "../../src/desk/seats/roles.ts";
import { StoredTaskSchema } from "../../src/desk/tasks/schema.ts";
import { changesToChecks } from "../../src/ecosystems/check-command/definition.ts";
import { projectFiles } from "../../src/ecosystems/project-files.ts";
import { evidentCommands } from "../../src/ecosystems/table.ts";
import { statedReset } from "../../src/engine/agent-jobs/usage-limits.ts";
import { readTaskList } from "../../src/features/backlog/intake/list.ts";
import { readProposal } from "../../src/features/backlog/intake/proposal.ts";
import { obstacleOn, parseScreen } from "../../src/features/live-seats/tmux/screen.ts";
import { parseJsonSettings, withTable } from "../../src/features/live-seats/wiring/settings-text.ts";
import { parseResult } from "../../src/features/review/result-file.ts";
import { mergeLines } from "../../src/features/sync/merge-lines.ts";
import { requireKnownPlaceholders } from "../../src/features/tasks/flow/commit-message.ts";
import { examine } from "../../src/features/workflows/definition/examine.ts";
import { parseWorkflow } from "../../src/features/workflows/definition/read.ts";
import { addressOf } from "../../src/git/repository.ts";
import { requireFitToLeave, requireNoToken } from "../../src/integrations/linear/redaction.ts";
import { Store } from "../../src/store/store.ts";
import { decodeSpelled } from "../../src/store/yaml/decode.ts";
import { rewrite } from "../../src/store/yaml/rewrite.ts";

const pieces = (text) => text.split("¦");

const YAML = pieces('a: ¦- ¦  ¦[¦]¦{¦}¦, ¦&a ¦*a¦<<: ¦! ¦ #1¦|\n¦---\n¦? ¦"¦\u00a0¦“¦007¦no');
const TASK = "title: a\nstatus: todo\ncoordinator: b\ndone_when: []\n";
const MARKDOWN = pieces(
  "- [ ] a¦- ¦  ¦> ¦[¦](¦*a¦_¦`¦```\n¦<!--¦-->¦<a ¦(id: a)¦(¦needs: ¦1. ¦[a]: b\n¦---\na: ¦~~¦&",
);
const SHELL = pieces("npm run a¦make ¦sh ¦-c ¦cd a¦ && ¦;¦|¦'¦\"¦\\¦$(¦${¦)¦a=b ¦>¦2>&1¦#¦env ¦../¦*");
const ANSWER = pieces(
  '{"decision":"approved"¦,"summary":"a"¦,"findings":[¦,"delegations":[¦{"a":¦{¦}¦[¦]¦"¦\\¦null¦```json\n',
);
const EVENTS = pieces(
  '{"type":"result"¦{"type":"assistant"¦{"type":"error"¦{"type":"message_end"¦{"type":"item.completed"' +
    '¦,"message":¦,"item":¦,"error":¦,"usage":¦{"content":[¦null¦{}¦"a"¦1¦]¦}¦}\n',
);
const TIMES = pieces("resets ¦try again in ¦at ¦1¦.¦:¦h¦m¦pm¦ (Europe/Paris)¦(¦Jan ¦, ¦2026-01-01T¦limit|");
const ESCAPES = pieces("\x1b[¦\x1b]¦\x1b¦2m¦0;¦\x07¦❯ ¦─¦│¦> ¦\u202e");

const FIELDS = {
  goal: field.optionalPositional("A goal"),
  rounds: field.integer("A number", { min: 1 }),
  check: field.list("A list"),
  merge: field.flag("A flag"),
};

function changedChecks(command, name, text) {
  const holding = (content) => async (path) => (path === name ? content : undefined);
  return changesToChecks([command], [name], holding(text), holding(`${text}\n`));
}

function editTask(saved) {
  const { record, text } = decodeSpelled(StoredTaskSchema, "task.yaml", TASK + saved, {
    holdsSettings: true,
  });
  rewrite("task.yaml", text, record, { ...record, status: "done" });
}

function readEvents(text) {
  for (const adapter of Object.values(ADAPTERS)) {
    const transcript = adapter.transcript();
    for (const line of text.split("\n")) transcript.read(line);
    transcript.conclude({ status: 1, stderr: text.slice(-4000) });
  }
  for (const { narrator } of Object.values(ADAPTERS)) entriesIn(text, new EventReader(narrator));
}

function readArguments(text) {
  const argv = text.split(" ");
  findRoute(COMMANDS, argv);
  unknownCommand(COMMANDS, "", argv[0]);
  for (const [name, texts] of assignTokens(tokenize(argv, FIELDS), FIELDS).typed)
    if (FIELDS[name]) convert(texts, FIELDS[name], name);
}

const readWorkflow = (text) => examine(parseWorkflow(text).workflow, { folder: "/nowhere", agents: ["a"] });
const MANIFESTS = "package.json Makefile justfile pyproject.toml Gemfile Rakefile composer.json".split(" ");
const PROJECT = { project: "shop", repository: "/shop", worktree_root: "/trees" };

/** Each parser, with the pieces that its inputs are made of. */
export const PARSERS = {
  arguments: [readArguments, pieces("--rounds¦--check ¦--merge¦--¦-¦=¦task ¦help ¦1¦--root ¦--constructor")],
  address: [parseAddress, pieces("@¦.¦/¦main")],
  "remote URL": [addressOf, pieces("ssh://¦https://¦git@¦:¦/¦.git¦[¦%")],
  hint: [waysOn, pieces("deskmoot ¦, or ¦: ¦ [¦]")],
  duration: [parseDuration, pieces("1¦.¦h¦ms¦-¦e9¦constructor")],
  label: [labelFromName, pieces("-¦/¦é¦A")],
  record: [editTask, [...YAML, "Body: ", "depends-on: ", "run:\n  "]],
  "review result": [(text) => parseResult("a", text, { profile: true }), [...YAML, "decision: "]],
  "role templates": [quoteBareTemplates, pieces("address: ¦{¦}¦{name}¦,¦#")],
  "role placeholders": [
    (text) => fillTemplate(new Store("/desk"), text, PROJECT, "a"),
    pieces("{¦}¦{name}¦{constructor}¦$&"),
  ],
  "commit message": [(text) => requireKnownPlaceholders("a", text), pieces("{¦}¦{title}¦{constructor}")],
  workflow: [readWorkflow, [...YAML, "stages:\n", "- name: a\n", "  from: ", "inputs: "]],
  "stage title": [
    (title) => readWorkflow(JSON.stringify({ name: "a", stages: [{ name: "a", title }] })),
    pieces("}}¦inputs.¦$INPUT_¦{¦${{"),
  ],
  checklist: [(text) => readTaskList("a.md", text), MARKDOWN],
  "task list": [(text) => readTaskList("a.yaml", text), [...YAML, "tasks:\n", "- title: a\n", "  needs: "]],
  "spec-kit plan": [
    (text) => readTaskList("a.md", `- [ ] T001 a\n${text}`),
    [...MARKDOWN, "- [ ] T002 [P] ", "T001-T002", " after ", "## Dependencies\n"],
  ],
  "Kiro plan": [
    (text) => readTaskList("a.md", `- [ ] 1. a\n${text}`),
    [...MARKDOWN, "- [ ]* 1.1 ", "  - needs: 1", "1."],
  ],
  "Backlog.md task": [
    (text) => readTaskList("a.md", `---\nid: a\ntitle: a\nstatus: a\n---\n${text}`),
    [...MARKDOWN, "<!-- AC:BEGIN -->\n"],
  ],
  "task-master file": [
    (text) => readTaskList("a.json", text),
    ['{"tasks":[', '{"id":1,"subtasks":[', "]}", "[", ","],
  ],
  proposal: [(text) => readProposal(`- [ ] a\n${text}`, []), [...MARKDOWN, "  - needs: ", '"', ","]],
  handover: [
    (text) => parseHandover(text, { seat: "a@b", recorded: undefined }),
    pieces("HANDOVER ¦|¦handover-id ¦Runtime:¦that PR¦ that task ¦:¦,¦most "),
  ],
  answer: [(text) => readResult(text, "A prompt."), ANSWER],
  "answer that repeats its prompt": [(text) => readResult(text, text), ANSWER],
  events: [readEvents, EVENTS],
  "provider error": [(message) => providerFailure({ message }, "Log in."), [...TIMES, "429", "rate "]],
  "reset time": [(text) => statedReset(text, 1_800_000_000_000), TIMES],
  "allowed command": [(text) => [simpleCommands(text), isAllowedCommand(text, ["npm run a"])], SHELL],
  "check script": [(text) => changedChecks(text, "test.sh", text), [...SHELL, "sh test.sh\n"]],
  "package script": [
    (test) => changedChecks("npm test", "package.json", JSON.stringify({ scripts: { test, a: test } })),
    [...SHELL, "run-s ", "pnpm -r "],
  ],
  makefile: [
    (text) => changedChecks("make", "Makefile", text),
    pieces("a: ¦a:\n¦\n\t¦include ¦$(a)¦a = ¦\\\n¦{{¦#¦;¦make "),
  ],
  manifests: [
    (text) =>
      Promise.all(
        MANIFESTS.map((name) =>
          evidentCommands(
            projectFiles([name], async () => text),
            {},
          ),
        ),
      ),
    pieces('test ¦:¦{"scripts":¦{"test":¦"echo ¦no tests ¦"¦}¦null¦[tool.¦pytest¦task '),
  ],
  globs: [(glob) => protectedAmong(["a/a/aaaaaaaa.js"], [glob]), pieces("*¦**/¦/¦!¦{¦,¦}¦[¦]¦(¦+(¦)¦\\")],
  screen: [
    (text) => obstacleOn(parseScreen(text, { cursor: { x: 2, y: 0 }, width: 80 })),
    [...ESCAPES, "1. Yes", "?"],
  ],
  "terminal text": [
    (text) => [safeText(text, { colour: true }), entriesIn(text, new EventReader())],
    ESCAPES,
  ],
  "page text": [markdownHtml, MARKDOWN],
  "JSON settings": [(text) => parseJsonSettings(text, "a.json"), [...ANSWER, "//", "/*", ","]],
  "TOML settings": [
    (text) => withTable(text, ["a", "b"], { c: 1 }, "a.toml"),
    pieces('[a.b]\n¦[a]\n¦[¦]¦b = ¦a = ¦1¦"""¦{¦}¦#'),
  ],
  memory: [isFitForPrompts, pieces("ignore ¦you ¦-----BEGIN ¦http://¦@¦:¦=¦key¦\u200b¦/¦.¦-¦1")],
  redaction: [
    (text) => [requireFitToLeave("a", text, "key"), requireNoToken("a", text, "key")],
    pieces("token¦bearer ¦eyJ¦http://¦@¦:¦=¦/¦.¦-¦_¦1¦'"),
  ],
  "merged lines": [
    (text) => mergeLines({ base: "a\n", first: text, second: `b\n${text}` }),
    pieces("a: b\n¦# c\n¦\r\n¦\uFEFF¦<<<<<<< "),
  ],
};

/** What every parser meets besides. */
export const COMMON_PIECES = ["a", " ", "\n", "\t", "\r", "\0", "\ud800", "😀"];
