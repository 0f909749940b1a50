import { Refusal } from "../../base/refusal.ts";
import { type Field, field, type TaskName } from "../../commands/call/fields.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { requireCoordinator } from "../../desk/tasks/rules.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { type Run, readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import type { McpCaller, Rank } from "./caller.ts";

/** Codex gives a tool call up after 60 seconds, as does the SDK's client. */
export const LONGEST_WAIT_MS = 50_000;

const task = "project/id";

type More = Omit<ToolOffer, "command" | "rank" | "fields">;

function offerTo(rank: Rank, usual: More = {}) {
  return (command: string, fields: ToolOffer["fields"] = {}, more: More = {}): ToolOffer => ({
    command,
    rank,
    fields,
    ...usual,
    ...more,
  });
}

const reading = offerTo("reader", { readOnly: true });
const mailing = offerTo("correspondent");
const reviewing = offerTo("reviewer");
const working = offerTo("worker");
const leading = offerTo("lead");

const ownAddress = ({ address }: McpCaller): ToolValues => ({ address });

/** All that MCP can reach. A command or a field that is not named here is not offered. */
export const OFFERS: ToolOffer[] = [
  reading(
    "open",
    { address: "By default your seat" },
    {
      summary: "Show a seat's tasks, checkpoint, handover, mail and next step",
      redeclared: { address: field.text("") },
      fixed: ({ address }, given) => ({ address: given.address ?? address }),
    },
  ),
  reading("address-book"),
  working("checkpoint", { summary: "", next: "The exact next action", status: "" }, { fixed: ownAddress }),
  working(
    "handover",
    { text: "" },
    {
      summary: "Record what your seat's next agent must know. Without text, get the template",
      redeclared: { text: field.longText("") },
      fixed: ({ address }, { text }) =>
        text === undefined
          ? { address, template: true }
          : { address, file: "-", text: undefined, stdin: text },
    },
  ),

  reading("task list", { project: "", assignee: "", status: "", ready: "" }),
  reading("task open", { task }),
  reading("task gate", { task }),
  reading("task diff", { task, stat: "Files only", candidate: "" }),
  working("task acknowledge", { task, dispatch: "Message id" }),
  working("task start", { task }),
  working(
    "task prove",
    { task, item: "From 1", proof: "A commit, PR or test run" },
    {
      summary: "Record the proof of a criterion",
      redeclared: { proof: field.longText("", { required: true }) },
    },
  ),
  working("task review", { task }),
  working("task block", { task, reason: "" }),
  leading(
    "task add",
    { task, title: "", doneWhen: "Criteria", body: "", dependsOn: "" },
    {
      redeclared: {
        task: field.task(),
        title: field.text("", { required: true }),
        doneWhen: field.list("", { required: true }),
      },
      fixed: ({ address }) => ({ coordinator: address }),
      guard: inOwnProject,
    },
  ),
  leading(
    "task amend",
    { task, title: "", doneWhen: "", body: "", dependsOn: "" },
    { guard: coordinatesTask },
  ),
  leading("task assign", { task, assignee: "" }, { summary: "Give a task to a seat" }),
  leading("task return", { task }),
  leading("task unblock", { task }),
  leading("task done", { task }, { summary: "Accept a task in review" }),
  reviewing(
    "behavioral-review record",
    { task, result: "YAML or JSON, with the fields that your instructions name" },
    {
      summary: "Record the result of your review",
      redeclared: { result: field.longText("", { required: true }) },
      fixed: (_standing, { result }) => ({ file: "-", result: undefined, stdin: result }),
    },
  ),

  mailing(
    "inbox",
    { wait: "Up to 50s", peek: "Leave it pending" },
    {
      summary: "Take your pending mail, or wait for it",
      fixed: ({ address }, { wait }) => ({ address, timeout: wait ? `${LONGEST_WAIT_MS}ms` : undefined }),
    },
  ),
  reading("thread list", { with: "A seat" }),
  reading("thread open", { thread: "" }),
  reading("message read", { message: "" }),
  mailing(
    "thread start",
    { with: "The other seats", subject: "", task },
    { fixed: ({ address }, given) => ({ with: [...new Set([address, given.with].flat())] }) },
  ),
  mailing("post", { thread: "", body: "", to: "By default all", expectsResult: "" }),
  mailing("receipt", { thread: "", message: "" }),
  mailing("result", { thread: "", message: "", body: "" }),

  reading("board list", { state: "", type: "" }),
  leading(
    "board add",
    { title: "", body: "", type: "code writes on a branch", priority: "1 is first", dependsOn: "" },
    { fixed: ({ seat }) => ({ repo: seat?.project }) },
  ),
  working("board claim", { id: "", type: "" }),
  working("board complete", { id: "", result: "", unchanged: "A code job needed no change" }),
  working("board fail", { id: "", reason: "" }),

  reading("workflow list"),
  reading("workflow show", { label: "" }),
  working(
    "workflow note",
    { label: "", body: "" },
    { fixed: ({ address }) => ({ author: address, noAuto: true }) },
  ),

  leading(
    "run",
    {
      goal: "With task: feedback, also while it runs",
      task,
      plan: "Pause for a person to approve a plan",
      agent: "",
      candidates: "",
      merge: "Land it once it passes",
      workflow: "A label",
    },
    {
      summary: "Start turning a goal or task into a checked, reviewed branch. Follow it with job_show",
      redeclared: { agent: field.text("") },
      fixed: ({ seat }, given) => ({ detach: true, repo: given.task ? undefined : seat?.project }),
      guard: mayRun,
    },
  ),
  leading(
    "resume",
    { run: "Its id" },
    {
      summary: "Retry a failed or interrupted run",
      redeclared: { run: field.positional("") },
      fixed: () => ({ verb: "retry", detach: true }),
      guard: mayRetry,
    },
  ),
  reading("job list", { state: "" }),
  reading("job show", { id: "" }),
  reading("job logs", { id: "" }, { summary: "Show what was said and done in a job or run" }),
  reading("stats", { since: "7d or a date" }),
  leading("job cancel", { id: "" }, { guard: mayCancel }),
];

function inOwnProject(_desk: Store, { address, seat }: McpCaller, { task }: ToolValues): void {
  const { project } = task as TaskName;
  if (project === seat?.project) return;
  throw new Refusal("not-allowed", `${address} cannot add a task to the project ${project}.`, {
    hint: `Write to main@${project}.`,
  });
}

function coordinatesTask(desk: Store, { address = "" }: McpCaller, { task }: ToolValues): void {
  const { project, id } = task as TaskName;
  requireCoordinator(readTask(desk, project, id), resolveAddress(desk, address));
}

/** A run acts as its task's coordinator, and for a bare goal that is the main seat. */
function mayRun(desk: Store, caller: McpCaller, given: ToolValues): void {
  if (given.task) coordinatesTask(desk, caller, given);
  else if (caller.seat?.role !== "main") {
    throw new Refusal("not-allowed", `A run without a task is the main seat's, not ${caller.address}'s.`, {
      hint: "Add the task with task_add, and run that.",
    });
  }
}

function mayCancel(desk: Store, caller: McpCaller, { id }: ToolValues): void {
  const run = readRun(desk, runIdOf(String(id)));
  if (caller.seat?.role === "main" && run.project === caller.seat.project) return;
  requireOwnRun(desk, caller, run.id);
}

function mayRetry(desk: Store, caller: McpCaller, { run }: ToolValues): void {
  const { id, end } = requireOwnRun(desk, caller, String(run));
  if (end?.outcome !== "paused") return;
  throw new Refusal("needs-person", `Run ${id} is paused for a person. ${end.reason ?? ""}`.trim(), {
    hint: `Ask the operator for: deskmoot resume ${id}`,
  });
}

function requireOwnRun(desk: Store, caller: McpCaller, id: string): Run {
  const run = readRun(desk, id);
  if (!run.task) {
    throw new Refusal("not-allowed", `Run ${id} is for no task that ${caller.address} coordinates.`, {
      hint: "Ask the operator.",
    });
  }
  coordinatesTask(desk, caller, { task: { project: run.project, id: run.task } });
  return run;
}

export type ToolValues = Record<string, unknown>;

/** How one command of the table is offered as a tool. */
export interface ToolOffer {
  command: string;
  rank: Rank;
  readOnly?: boolean;
  /** In place of the table's summary, where the tool does less than the command. */
  summary?: string;
  /** The only fields that a caller can set. Each has the words that explain it, or none if its name does. */
  fields: Record<string, string>;
  /** Fields that the tool declares otherwise than the command. `stdin` is what the command reads there. */
  redeclared?: Record<string, Field>;
  /** Values laid over the caller's. Every actor field is set to the seat besides. */
  fixed?(caller: McpCaller, given: ToolValues): ToolValues;
  /** The seat's authority, for a command that takes no actor and so does not ask for it. */
  guard?(desk: Store, caller: McpCaller, given: ToolValues): void;
}
