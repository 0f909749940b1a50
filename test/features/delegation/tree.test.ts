import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

const writer = (id, more = {}) => ({
  id,
  action: "implement",
  prompt: `Task ${id}`,
  ephemeral: { runtime: "worker", autonomy_policy: "workspace-write" },
  ...more,
});

test("overlapping legs are merged and named, and a failed one leaves only a kept commit", async () => {
  const world = scratch();
  const shop = world.repository({ "list.txt": "a\nb\nc\nd\ne\nf\ng\n" });
  const delegations = [writer("top"), writer("end"), writer("flop", { failure_policy: "escalate_human" })];
  world.write({ "plan.json": JSON.stringify({ decision: "approved", summary: "Split.", delegations }) });
  world.agents({
    lead: `prompt=$(cat)
      case "$DESKMOOT_ACTION $prompt" in
        review*) echo '{"decision": "approved", "summary": "Good."}' ;;
        *"delegations are back"*) printf %s "$prompt" > ${world.root}/told; echo Finished. ;;
        *) cat ${world.root}/plan.json ;;
      esac`,
    worker: `case "$(cat)" in
        "Task top"*) printf 'A\\nb\\nc\\nd\\ne\\nf\\ng\\n' > list.txt ;;
        "Task end"*) printf 'a\\nb\\nc\\nd\\ne\\nf\\nG\\n' > list.txt ;;
        *) echo half > half.txt; exit 1 ;;
      esac`,
  });
  const worktrees = () => shop.git("worktree", "list").split("\n");
  const check = "grep -q A list.txt && grep -q G list.txt && test ! -e half.txt";

  const paused = await world.cli(["orchestrate", "lead", "Capitalize", "--check", check, "--json"]);
  expect(paused.status, paused.stdout + paused.stderr).toBe(3);
  expect(worktrees()).toHaveLength(1);
  expect(shop.git("branch")).not.toContain("flop");
  const kept = shop.git("for-each-ref", "--format=%(refname)", "refs/deskmoot/kept");
  expect(shop.git("show", `${kept}:half.txt`)).toBe("half");
  expect(paused.stderr).toContain(`kept as ${kept}`);

  const resumed = await world.cli(["resume", JSON.parse(paused.stdout).root, "continue", "--json"]);
  expect(JSON.parse(resumed.stdout), resumed.stderr).toMatchObject({ outcome: "ready" });
  expect(world.read("told")).toContain("list.txt: top, end");
  expect(world.read("told")).toContain("exited 0");
  expect(shop.git("branch")).not.toContain("deskmoot/");
});
