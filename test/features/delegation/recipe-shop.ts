import { expect } from "vitest";
import { scratch } from "../../support/scratch.ts";

export const say = (result) => `echo '${JSON.stringify(result)}'`;
export const plan = (...delegations) => ({ decision: "approved", summary: "Here is the plan.", delegations });
export const leg = (id, action, runtime, rest = {}) => ({
  id,
  action,
  prompt: `Do ${id}.`,
  ephemeral: { runtime },
  ...rest,
});

export const CHECK = ["--check", "sh check.sh"];
export const FILES = {
  "list.txt": "one\n2\n3\n4\n5\n6\n7\n8\nnine\n",
  "check.sh": "if grep -r broken --include='*.txt' .; then exit 1; fi\n",
};

/** Plays the part that is named as its job is, and keeps its prompt. Without one it approves, or just talks. */
const player = (world) => `record="$ATDD_WORKFLOW_ROOT/jobs/\${DESKMOOT_JOB%%.*}/\${DESKMOOT_JOB#*.}.yaml"
name=$(sed -n 's/^name: //p' "$record")
grep -q '^depth: 0' "$record" && name=first
mkdir -p '${world.root}/heard'; cat > "${world.root}/heard/$name"
if [ -f "${world.root}/parts/$name" ]; then . "${world.root}/parts/$name"
elif [ $DESKMOOT_ACTION = review ]; then ${say({ decision: "approved", summary: "As I see it." })}
else echo "All is well."; fi`;

/** A repository with a check, and agents that play `parts`: a script for each job's name. */
export function recipeShop(parts, agents = ["lead", "coder", "critic"]) {
  const world = scratch();
  const repo = world.repository(FILES);
  world.agents(Object.fromEntries(agents.map((agent) => [agent, player(world)])));
  world.write(Object.fromEntries(Object.entries(parts).map(([name, script]) => [`parts/${name}`, script])));

  return {
    ...world,
    repo,
    heard: (name) => world.read(`heard/${name}`),
    follow: (recipe, ...flags) =>
      world.cli(["orchestrate", "lead", "Do the work.", "--recipe", recipe, ...flags]),
    legs: () => legsOf(world),
  };
}

/** Each leg's name and agent. */
export async function legsOf(world) {
  const { json } = await world.cli("job list --json");
  return json
    .filter(({ id, agent, parent }) => agent && parent && !id.includes(".lead"))
    .map(({ name, agent }) => `${name} ${agent}`)
    .sort();
}

export function expectNothingLeft(repo, ...delivered) {
  const [, ...worktrees] = repo.git("worktree", "list").split("\n");
  expect(worktrees).toEqual([]);
  expect(repo.git("branch", "--format=%(refname:short)").split("\n")).toEqual([...delivered, "main"]);
}
