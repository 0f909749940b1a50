import { portfolio, script, withClaudeCode } from "./props.ts";

/** The scenes of pages about one run: its agents, its checks and its landing. */
export const RUN_SCENES = {
  "docs/agents.md": (you) => you.repo.write({ "prompts/sql.md": "Look at each query.\n" }),
  "docs/run.md": withClaudeCode,
  "docs/landing.md": (you) => ({
    before: {
      "add-a-cart": () =>
        you.prepare(`deskmoot run "Add a cart" --check true
git -C "$(git worktree list --porcelain | sed -n 's/^worktree \\(.*add-a-cart.*\\)/\\1/p')" commit --allow-empty -m Late`),
    },
  }),

  "docs/own-agents.md"(you) {
    portfolio(
      you,
      script("claude", `${you.root}/agents/claude.sh`),
      script("todo", `${you.repo.path}/todo.sh`),
    );
  },
};
