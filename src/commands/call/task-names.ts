import { Refusal, unlessRefused } from "../../base/refusal.ts";
import { locateDesk } from "../../desk/locate.ts";
import { isLive, readTask, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import {
  type Asker,
  impliedTask,
  isProject,
  matchTask,
  requireTaskName,
  type TaskFit,
} from "../../features/tasks/find-task.ts";
import { Store } from "../../store/store.ts";
import { type Field, type InputFields, type TaskName, UNNAMED } from "./fields.ts";
import { toTaskName } from "./input.ts";
import type { Input } from "./job-rights.ts";

type Test = TaskFit["tests"][number];

const hasRun: Test = ({ run }) => run !== undefined;
const isBlocked: Test = (task) => isLive(task) && Boolean(task.blocker);
const isAtWork: Test = (task) => isLive(task) && task.status === "in_progress" && !task.blocker;
const isBegun: Test = (task) => isLive(task) && task.status !== "todo";
const isInReview: Test = (task) => isLive(task) && task.status === "review" && !task.blocker;
const isToDo: Test = (task) => isLive(task) && task.status === "todo";

function fitOf(state: string, ...tests: Test[]): TaskFit {
  return { state, tests };
}

const OPEN = fitOf("open", isLive);
const TO_READ = fitOf("on file", isLive, () => true);
const TO_START = fitOf("still to start", isToDo);
const AT_WORK = fitOf("in progress", isAtWork);
const IN_REVIEW = fitOf("in review", isInReview);
const TO_FOLLOW = fitOf(
  "on file with a run",
  (task) => hasRun(task) && isAtWork(task),
  (task) => hasRun(task) && isLive(task),
  hasRun,
);

/** Which task a command takes when it is given no name. The others take the only open one. */
const FITS: Record<string, TaskFit> = {
  "task land": fitOf("ready to land", isInReview),
  "task revert": fitOf("landed", ({ landed }: TaskRow) => landed !== undefined),
  "task diff": fitOf("under way", isBegun),
  "task gate": fitOf("under way", isBegun),
  "task pick": fitOf("under way", isBegun),
  "task takeover": fitOf("under way", isBegun),
  "task unblock": fitOf("blocked", isBlocked),
  "task assign": TO_START,
  "task acknowledge": TO_START,
  "task start": TO_START,
  "task prove": AT_WORK,
  "task review": AT_WORK,
  "task return": IN_REVIEW,
  "task done": IN_REVIEW,
  "behavioral-review launch": IN_REVIEW,
  "task open": TO_READ,
  "task export": TO_READ,
  "status task": TO_READ,
  "job logs": TO_FOLLOW,
  "job show": TO_FOLLOW,
  "job cancel": fitOf("being run", (task) => hasRun(task) && isAtWork(task)),
};

/** Replaces each task in `input`, as it was typed on a command line, with the value that its field promises. */
export async function resolveTaskNames(
  command: string,
  fields: InputFields,
  input: Input,
  context: Context,
): Promise<void> {
  const { cwd, env, note, warn } = context;
  const { repo, project } = input as Pick<Asker, "repo" | "project">;
  const names = new TypedNames(context, FITS[command] ?? OPEN, { cwd, env, note, warn, repo, project });

  for (const [key, declared] of Object.entries(fields)) {
    const typed = input[key];
    if (declared.kind === "task" && declared.several) {
      const words = typed as string[];
      const isImplied = words.length === 0 && !input[declared.several.unless];
      input[key] = await names.tasks(isImplied ? [UNNAMED] : words);
    } else if (typeof typed === "string") {
      input[key] = await names.valueFor(declared, typed);
    }
  }
}

class TypedNames {
  constructor(
    private readonly context: Context,
    private readonly fit: TaskFit,
    private readonly asker: Asker,
  ) {}

  async valueFor(declared: Field, typed: string): Promise<TaskName | string> {
    if (declared.kind === "task") return this.#task(typed);
    if (declared.byTask === "run") return this.#run(typed);
    return declared.byTask === "id" ? this.#id(typed) : typed;
  }

  /** Each task once. A project's name and the word after it are one task. */
  async tasks(typed: string[]): Promise<TaskName[]> {
    const words = [...typed];
    const found = new Map<string, TaskName>();
    for (let word = words.shift(); word !== undefined; word = words.shift()) {
      const isPair = words[0]?.includes("/") === false && isProject(this.#files(), word);
      const name = await this.#task(isPair ? `${word}/${words.shift()}` : word);
      found.set(taskName(name), name);
    }
    return [...found.values()];
  }

  async #task(typed: string): Promise<TaskName> {
    if (typed === UNNAMED) return impliedTask(await this.context.desk(), this.fit, this.asker);
    if (/^[^/]+$/.test(typed)) return requireTaskName(await this.context.desk(), typed, this.asker);

    const asTyped = toTaskName(typed);
    return (await matchTask(this.#files(), typed, this.asker)) ?? asTyped;
  }

  /** For a command that has the project from another field. */
  async #id(typed: string): Promise<string> {
    const match = await matchTask(this.#files(), typed, this.asker);
    const isOfAnother = typed.includes("/") && match?.project !== (this.asker.project ?? this.asker.repo);
    return match && !isOfAnother ? match.id : typed;
  }

  /** A run's or a job's id comes first. A task stands for its latest run. */
  async #run(typed: string): Promise<string> {
    const desk = this.#files();
    const { runExists } = await import("../../engine/records/run.ts");
    if (typed !== UNNAMED && unlessRefused(() => runExists(desk, typed.replace(/\..*/s, "")))) return typed;

    const isTask = typed === UNNAMED || /^[^/]+\/[^/]+$/.test(typed);
    const name = await (isTask ? this.#task(typed) : matchTask(desk, typed, this.asker));
    if (!name) return typed;

    const { run } = readTask(desk, name.project, name.id);
    if (run) return run.root;
    throw new Refusal("not-found", `Task ${taskName(name)} has never been run.`, {
      hint: `deskmoot run --task ${taskName(name)}`,
    });
  }

  /** Unopened, so that a missing Desk is still the command's to refuse or to make. */
  #files(): Store {
    return new Store(locateDesk(this.context).root);
  }
}
