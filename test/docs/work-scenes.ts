import { recordUsageLimit } from "../../src/engine/agent-jobs/usage-limits.ts";
import { blocksOf } from "./pages.ts";
import { editing, given, PROJECT_SHOP, task } from "./props.ts";

/** The scenes of pages about many jobs: backlogs, questions, workflows and watching them. */
export const WORK_SCENES = {
  "docs/asking.md": editing,
  "docs/board.md": (you) => you.repo.write({ "specs/retry.md": "Try three times.\n" }),
  "docs/recipes.md": editing,
  "docs/workflow-files.md": (you) => you.repo.write({ "specs/feature.md": "Add a cart.\n" }),
  "docs/workflows.md": (you) => you.repo.write({ "specs/feature.md": "Add a cart.\n" }),
  "docs/dashboard.md": given(`${PROJECT_SHOP}\n${task("retry-bug")}
deskmoot run --task shop/retry-bug --check true --workflow team/release-42`),

  "docs/unattended.md"({ env }) {
    const now = Date.now();
    recordUsageLimit(env, "codex", { startedAt: now, endedAt: now, reset: now + 3_600_000 }, 1000);
  },

  "docs/orchestra.md"(you) {
    const plan = blocksOf("docs/orchestra.md").find(({ lang }) => lang === "json");
    const first = `if mkdir ~/planned; then exec cat ${you.root}/plan.json; fi`;
    you.write({ "plan.json": plan.value, "agents/claude.sh": `${first}\n${you.read("agents/claude.sh")}` });
    return { before: { "job list": () => you.prepare("deskmoot job list | grep verify") } };
  },
};
