import { portfolio, script, withClaudeCode } from "./props.ts";

const VITEST = `case "$DESKMOOT_ACTION" in
  implement) echo '{ "scripts": { "test": "vitest run" } }' > package.json ;;
esac`;

/** The scenes of pages about one run: its agents, its checks and its landing. */
export const RUN_SCENES = {
  "docs/guides/run-a-task.md"(you) {
    you.repo.write({ "design.png": "A picture.\n" });
    return { before: { "--max-cost 2": () => withClaudeCode(you) } };
  },

  "docs/guides/review-and-land.md"(you) {
    const usual = you.read("agents/claude.sh");
    const driver = (text) => () => you.write({ "agents/claude.sh": text });
    return { before: { Vitest: driver(`${VITEST}\n${usual}`), "task revert": driver(usual) } };
  },

  async "docs/guides/set-up-a-repository.md"(you) {
    you.repo.write({ ".gitignore": ".env\n", ".env": "CURRENCY=EUR\n" });
    await you.prepare('git add .gitignore\ngit commit -m "Ignore .env"');
  },

  "docs/guides/choose-agents.md"(you) {
    you.repo.write({ "prompts/sql.md": "Look at each query.\n" });
    const agents = ["claude", "codex"].map((id) => script(id, `${you.root}/agents/${id}.sh`));
    const addTodo = () => portfolio(you, ...agents, script("todo", `${you.repo.path}/todo.sh`));
    return { before: { "--reviewer todo": addTodo } };
  },
};
