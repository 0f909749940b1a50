import { readdirSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { scratch } from "../../support/scratch.ts";

export const FIX = "echo fixed > limit.txt";
export const CHECK = ["--check", "sh check.sh"];
export const decide = (decision, summary = "As I see it.") =>
  `echo '${JSON.stringify({ decision, summary })}'`;

const FILES = {
  "limit.txt": "fine\n",
  "check.sh": "if grep -r broken --include='*.txt' .; then exit 1; fi\n",
};

/** Each agent keeps its prompt, then plays its next queued script. With none left it fixes, or approves. */
function player(folder) {
  return `mkdir -p '${folder}/heard'
turn=$(($(ls '${folder}/heard' | wc -l) + 1))
cat > '${folder}/heard/'$turn
if [ -f '${folder}/'$turn ]; then . '${folder}/'$turn
elif [ $DESKMOOT_ACTION = review ]; then ${decide("approved")}
else ${FIX}; fi`;
}

/** A repository with a check, and scripted agents. */
export function scriptedShop({ files = {}, agents = ["coder", "critic"], name = "shop" } = {}) {
  const world = scratch();
  const repo = world.repository({ ...FILES, ...files }, { name });
  const folderOf = (agent) => join(world.root, "plays", agent);
  world.agents(Object.fromEntries(agents.map((agent) => [agent, player(folderOf(agent))])));

  const turns = (agent) =>
    world.exists(`plays/${agent}/heard`) ? readdirSync(join(folderOf(agent), "heard")).length : 0;
  const record = (path) => load(world.read(join(world.desk, "work", path)));
  const amend = (path, fields) =>
    world.write({ [join(world.desk, "work", path)]: dump({ ...record(path), ...fields }) });
  const taskFile = ({ project, task }) => `${project}/tasks/${task}.yaml`;

  /** The JSON that a command prints, with its exit status and its stderr. */
  async function json(args, options?) {
    const [command, ...rest] = args;
    const result = await world.cli(
      command === "run" ? [command, "--json", ...rest] : [...args, "--json"],
      options,
    );
    return { ...result.json, exit: result.status, stderr: result.stderr };
  }

  return {
    ...world,
    repo,
    json,
    turns,
    amend,
    task: (run) => record(taskFile(run)),
    amendTask: (run, fields) => amend(taskFile(run), fields),
    /** The agent's latest prompt, or an earlier one. */
    heard: (agent, back = 0) => world.read(`plays/${agent}/heard/${turns(agent) - back}`),
    /** Queues scripts for the agent's next turns. */
    next(agent, ...scripts) {
      const first = turns(agent) + 1;
      world.write(
        Object.fromEntries(scripts.map((script, index) => [`plays/${agent}/${first + index}`, script])),
      );
    },
    run: (...flags) => json(["run", "Fix the limit", ...CHECK, ...flags]),
    again: ({ project, task }, ...args) => json(["run", "--task", `${project}/${task}`, ...args]),
    land: ({ project, task }, ...flags) => json(["task", "land", project, task, ...flags]),
  };
}

export const refused = (code) => ({ exit: 1, error: { code } });
