import { digest } from "../../../src/base/names.ts";
import { nextTry } from "../../../src/engine/agent-jobs/admission.ts";
import { admittedFailure, readAnswer } from "../../../src/engine/agent-jobs/answer.ts";
import { scripted } from "../../../src/engine/flow.ts";
import { jobId, pendingState } from "../../../src/engine/records/job.ts";
import { withDerivedStates } from "../../../src/engine/records/planner.ts";
import { growTree } from "../../../src/features/delegation/flow/tree.ts";
import { FRESH } from "./hostile-answers.ts";

const MOST_MOVES = 3000;
const START = "0".repeat(12);

const entry = (name) => ({
  name,
  portfolio: name,
  registered: false,
  runtime: "command",
  capabilities: ["ask", "review", "implement"],
  autonomy: "full",
});

/**
 * A tree's records in memory, with the real flow, planner and reading of answers. Processes and Git are played.
 * `roll(n)` gives a number below n, and decides every race and crash.
 */
export class Simulation {
  root = { id: "run-1", title: "Goal", events: [], answers: [], site: { worktrees: "/trees" } };
  jobs = new Map();
  worktrees = new Set();
  outcome = undefined;
  private clock = Date.UTC(2030, 0);
  /** Steps that a runner worked out and has yet to apply. */
  private delayed = [];

  constructor(
    private readonly story,
    private readonly roll,
  ) {
    this.root.created_at = this.now();
  }

  private readonly flow = scripted((script) => {
    const { bounds, action } = this.story;
    const plan = {
      goal: "Goal",
      roster: [entry("boss"), entry("worker")],
      bounds: { time: "2h", escalation_ttl: "24h", ...bounds },
      autonomy: "edit",
      start: START,
      code: { target: "main", checks: ["test"], protect: [], allow: [] },
      first: { key: "first", name: "boss", action, agent: "boss", delegates: true, prompt: ["Goal"] },
    };
    this.outcome = script.follow((run, jobs) => growTree(run, jobs, plan));
    return { outcome: this.outcome.state === "done" && !this.outcome.objection ? "done" : "failed" };
  });

  run() {
    for (let move = 0; move < MOST_MOVES; move++) {
      if (this.root.end?.outcome === "paused") this.answerPause();
      if (this.root.end) return this;
      if (move === this.story.killAt) this.root.killed = this.now();

      const steps = this.flow(this.root, this.jobs);
      if (steps.length > 0 && this.roll(4) === 0) this.crashAmid(steps);
      else this.advance(steps);
    }
    throw new Error("The tree does not end.");
  }

  /** Agents outlive their runner, so one may finish before the next runner plans. */
  private crashAmid(steps) {
    for (const step of steps.slice(0, this.roll(steps.length))) this.apply(step);
    if (this.roll(2) === 0) this.finishOne();
  }

  private advance(steps) {
    const { size } = this.jobs;
    for (const step of steps) this.apply(step);
    if (this.root.end) return;

    // A rival that planned from the same records gives the same steps, however late.
    if (this.roll(3) === 0) {
      for (const step of this.delayed) this.apply(step);
      this.delayed = steps;
    }

    for (const job of this.jobs.values()) if (job.state === "ready") this.start(job);
    if (!this.finishOne() && this.jobs.size === size && steps.length === 0) {
      throw new Error("The run is open but has nothing to do.");
    }
  }

  private apply(step) {
    if (step.end) {
      Object.assign(this.root, { end: step.end, ended_at: this.now() });
    } else if (step.event) {
      const isKnown = this.root.events.some(({ id }) => id === step.event.id);
      if (!isKnown) this.root.events.push({ ...step.event, at: this.now() });
    } else {
      const { key, ...spec } = step.add;
      const id = jobId(this.root.id, key);
      const fresh = { id, root: this.root.id, state: pendingState(spec), needs: [], attempts: [] };
      if (!this.jobs.has(id)) this.record({ ...fresh, created_at: this.now(), ...spec });
    }
  }

  private record(job) {
    this.jobs.set(job.id, job);
    for (const derived of withDerivedStates(this.jobs.values())) this.jobs.set(derived.id, derived);
  }

  private start(job) {
    const { write, start } = job.code ?? {};
    const inherited = job.needs.flatMap((id) => this.jobs.get(id).result?.delivery?.commit ?? []);
    const commit = inherited.length > 1 ? digest(inherited.join(), 12) : (inherited[0] ?? start);
    const place =
      job.place ?? (write ? { kind: "branch", ...write, start: commit } : { kind: "commit", commit });

    if (job.action === "implement") this.worktrees.add(place.worktree);
    this.record({ ...job, place, state: "running", started_at: this.now() });
  }

  private finishOne() {
    const running = [...this.jobs.values()].filter((job) => job.state === "running");
    const job = running[this.roll(running.length || 1)];
    if (!job) return false;

    const ended = job.agent ? this.playAgent(job) : this.playEngine(job);
    // A writer that failed keeps its worktree for a retry, until the flow has it released.
    if (job.action === "release" || (job.action === "implement" && ended.result)) {
      this.worktrees.delete(job.place.worktree);
    }
    this.record({ ...job, ...ended, state: ended.result ? "done" : "failed", ended_at: this.now() });
    return true;
  }

  private playEngine({ action, place }) {
    if (action === "check") return { result: { exit_status: this.story.red ? 1 : 0, output: "" } };
    if (action === "release") return { result: {} };
    if (this.roll(8) === 0) return { failure: { kind: "conflict", message: "The legs conflict." } };
    return { result: { delivery: deliveryOf(place.start) } };
  }

  private playAgent(job) {
    const answers = this.story[job.agent];
    const answer = answers[this.roll(answers.length)].replaceAll(FRESH, digest(job.id, 8));
    const lastAnswer = job.continuation && this.jobs.get(job.parent).result.answer;
    const attempts = [];

    for (;;) {
      const next = nextTry({ ...job, attempts }, { retries: 0 });
      if ("giveUp" in next) return { attempts, failure: next.giveUp };

      const { result, malformed } = readAnswer({ ...job, attempts }, answer, this.promptOf(job), lastAnswer);
      const fault = malformed ? { kind: "malformed", message: malformed } : admittedFailure(job, result);
      const failure = answer ? fault : { kind: "error", message: "exited with status 1" };
      const started_at = this.now();
      this.clock += this.story.minutes * 60_000;
      const usage = { input_tokens: 90, output_tokens: 10, cost_usd: 1 };
      attempts.push({ agent: job.agent, started_at, ended_at: this.now(), usage, failure });
      if (failure) continue;

      const delivery = job.action === "implement" ? deliveryOf(digest(job.id, 12)) : undefined;
      return { attempts, result: { ...result, delivery } };
    }
  }

  private promptOf({ prompt }) {
    const writeOut = (part) => (part.result ? this.jobs.get(part.result)?.result?.answer : part.guidance);
    return prompt.map((part) => writeOut(part) ?? part).join("\n");
  }

  private answerPause() {
    const { question, needs_answer } = this.root.end;
    const verbs = needs_answer ? ["answer", "answer", "abort"] : ["retry", "retry", "continue", "abort"];
    const verb = this.root.killed ? "abort" : verbs[this.roll(verbs.length)];

    this.root.answers.push({ question, verb, text: "q: This one", at: this.now() });
    Object.assign(this.root, { end: undefined, ended_at: undefined });
  }

  private now() {
    return new Date(this.clock++).toISOString();
  }
}

function deliveryOf(commit) {
  const files = [{ path: "work.txt", status: "added", added: 1, removed: 0 }];
  return { commit, tree: commit, base: START, files, check_changes: [] };
}
