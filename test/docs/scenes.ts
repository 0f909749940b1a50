import { recordUsageLimit } from "../../src/engine/agent-jobs/usage-limits.ts";
import { HOST_SCENES } from "./host-scenes.ts";
import { blocksOf } from "./pages.ts";
import {
  assigned,
  PROJECT_SHOP,
  portfolio,
  SEATS,
  script,
  submitted,
  task,
  withClaudeCode,
} from "./props.ts";
import { SERVICE_SCENES } from "./service-scenes.ts";

const given = (lines) => async (you) => void (await you.prepare(lines));
const editing = (you) => you.repo.write({ "README.md": "A better shop.\n" });

/**
 * What each page takes for granted. A scene may give `standIns`, which replace texts such as a server's
 * address, and `before`, which says what happens just before the first command that holds those words.
 */
export const SCENES = {
  ...HOST_SCENES,
  ...SERVICE_SCENES,

  "docs/agents.md": (you) => you.repo.write({ "prompts/sql.md": "Look at each query.\n" }),
  "docs/asking.md": editing,
  "docs/board.md": (you) => you.repo.write({ "specs/retry.md": "Try three times.\n" }),
  "docs/handover.md": given(SEATS),
  "docs/mail.md": given(`${SEATS}\n${task("cart")}`),
  "docs/recipes.md": editing,
  "docs/run.md": withClaudeCode,
  "docs/tasks.md": given(SEATS),
  "docs/workflow-files.md": (you) => you.repo.write({ "specs/feature.md": "Add a cart.\n" }),
  "docs/workflows.md": (you) => you.repo.write({ "specs/feature.md": "Add a cart.\n" }),
  "docs/troubleshooting.md": given('deskmoot run "Fix the retry bug" --check true'),

  "docs/dashboard.md": given(`${PROJECT_SHOP}\n${task("retry-bug")}
deskmoot run --task shop/retry-bug --check true --workflow team/release-42`),

  "docs/landing.md": (you) => ({
    before: {
      "add-a-cart": () =>
        you.prepare(`deskmoot run "Add a cart" --check true
git -C "$(git worktree list --porcelain | sed -n 's/^worktree \\(.*add-a-cart.*\\)/\\1/p')" commit --allow-empty -m Late`),
    },
  }),

  "docs/unattended.md"({ env }) {
    const now = Date.now();
    recordUsageLimit(env, "codex", { startedAt: now, endedAt: now, reset: now + 3_600_000 }, 1000);
  },

  "docs/own-agents.md"(you) {
    portfolio(
      you,
      script("claude", `${you.root}/agents/claude.sh`),
      script("todo", `${you.repo.path}/todo.sh`),
    );
  },

  "docs/orchestra.md"(you) {
    const plan = blocksOf("docs/orchestra.md").find(({ lang }) => lang === "json");
    const first = `if mkdir ~/planned; then exec cat ${you.root}/plan.json; fi`;
    you.write({ "plan.json": plan.value, "agents/claude.sh": `${first}\n${you.read("agents/claude.sh")}` });
    return { before: { "job list": () => you.prepare("deskmoot job list | grep verify") } };
  },

  async "docs/migrating.md"(you) {
    you.repo.write({ "prompts/planner.md": "Plan before you act.\n" });
    editing(you);
    await you.prepare(`deskmoot init ~/desk\ncp ${you.desk}/models.yaml ~/desk`);
  },

  async "docs/retiring.md"(you) {
    await you.prepare(`${PROJECT_SHOP}
deskmoot spawn shop coordinator pay
deskmoot spawn shop coordinator checkout
${submitted("cart")}
${submitted("tax")}
deskmoot task done shop tax --by main@shop
deskmoot spawn shop driver refunds
${assigned("refunds").replace("main@shop", "coordinator.checkout@shop")}
deskmoot spawn shop driver fees
${assigned("fees")}`);
  },
};
