import { dump } from "js-yaml";

/** A scene that only runs a script first. */
export const given = (lines) => async (you) => void (await you.prepare(lines));

export const editing = (you) => you.repo.write({ "README.md": "A better shop.\n" });

export const PROJECT_SHOP = `deskmoot project init shop
deskmoot project configure shop --repository ~/code/shop --worktree-root ~/code/worktrees/shop
deskmoot spawn shop main main`;

export const SEATS = `${PROJECT_SHOP}\ndeskmoot spawn shop driver cart`;

export const task = (id, flags = "") =>
  `deskmoot task add shop ${id} --title "Do ${id}" --coordinator main@shop --done-when "It works" ${flags}`;

export const assigned = (id) => task(id, `--assignee driver.${id}@shop`);

/** A driver of that name has handed the task in. */
export const submitted = (id) => `deskmoot spawn shop driver ${id}
${assigned(id)}
deskmoot task start shop ${id} --by driver.${id}@shop
deskmoot task prove shop ${id} --item 1 --proof "CI run 42" --by driver.${id}@shop
deskmoot task review shop ${id} --by driver.${id}@shop`;

export const commitIn = (name) =>
  `(cd ~/code/worktrees/shop/${name}; touch ${name}.js; git add .; git commit -m "Do ${name}")`;

export const portfolio = (you, ...models) => you.write({ [`${you.desk}/models.yaml`]: dump({ models }) });

export const script = (id, file) => ({ id, runtime: "command", executable: "sh", args: [file] });

/** Makes `claude` speak as Claude Code: a headless turn costs $3, and its interface just waits. */
export function withClaudeCode(you) {
  const usage = { inputTokens: 9, outputTokens: 1, cacheReadInputTokens: 0, cacheCreationInputTokens: 0 };
  const result = { type: "result", subtype: "success", is_error: false, session_id: "one", result: "Done." };
  you.write({
    "bin/claude": `#!/usr/bin/env bash
case "$*" in *--print*) ;; *--version*) echo 2.1.358; exit ;; *) exec -a claude cat ;; esac
read -r prompt
echo done > "$DESKMOOT_JOB.txt"
echo '${JSON.stringify({ ...result, modelUsage: { model: { ...usage, costUSD: 3 } } })}'`,
  });
  portfolio(you, { id: "claude", executable: "claude" }, script("codex", `${you.root}/agents/codex.sh`));
}
