import { expect, test } from "vitest";
import { inOrder, inTurns } from "../../agents/model-server.ts";
import { codexSandboxStarts, realAgent } from "../../agents/real-agent.ts";
import { scratch } from "../../support/scratch.ts";
import { states } from "./workshop.ts";

const FEATURE = `name: feature
stages:
  - { name: plan, agent: claude, title: Break this into tasks, from: specs/feature.md }
  - { name: implement, agent: claude, title: Implement the plan, from: plan, type: code }
  - { name: test, run: npm test, from: implement }
  - { name: review, agent: codex, title: Review everything, from: [implement, test], priority: 1 }
`;

const TEST = `require("node:assert").equal(require("./tax.js")(100), 119);\nconsole.log("The tax is right.");\n`;
const TAX = "module.exports = (net) => net + (net * 19) / 100;\n";

test.skipIf(!codexSandboxStarts())(
  "Claude Code and Codex deliver a tested branch in four stages",
  async () => {
    const world = scratch();
    const shop = world.repository({
      "package.json": JSON.stringify({ name: "shop", scripts: { test: "node test.js" } }),
      "test.js": TEST,
      "specs/feature.md": "Prices include a tax of 19 percent.\n",
      "feature.yaml": FEATURE,
    });
    const start = shop.git("rev-parse", "HEAD");
    const planner = inOrder({ say: "One task: write tax.js." });
    const coder = inOrder({ write: "tax.js", content: TAX }, { say: "I wrote tax.js." });
    const claude = await realAgent(world, "claude", inTurns(planner, coder));
    const verdict = '{"decision": "approved", "summary": "It adds the tax."}';
    const codex = await realAgent(world, "codex", inOrder({ run: "cat tax.js" }, { say: verdict }));

    const run = await world.cli("workflow run feature.yaml --json");

    expect(run.status, run.stderr).toBe(0);
    expect(states(run.json)).toEqual({ plan: "done", implement: "done", test: "done", review: "done" });
    expect(shop.git("diff", "--name-only", "main", run.json.branch)).toBe("tax.js");

    const told = ({ conversation }) => conversation.prompts.join("\n");
    const review = codex.exchanges.at(-1);
    expect(told(claude.exchanges[0])).toContain("Prices include a tax of 19 percent.");
    expect(told(claude.exchanges.at(-1))).toMatch(/Result from plan\s+One task: write tax\.js\./);
    expect(told(review)).toMatch(
      /from implement\s+I wrote tax\.js\.[\s\S]*from test[\s\S]*The tax is right\./,
    );
    expect(review.conversation.toolResults[0]).toContain(TAX.trim());

    const tested = (await world.cli("job list --json")).json.find(({ name }) => name === "test");
    expect(tested.result.commit).toBe(shop.git("rev-parse", run.json.branch));
    expect([shop.git("rev-parse", "HEAD"), shop.git("status", "--short")]).toEqual([start, ""]);
    expect(shop.git("worktree", "list").split("\n")).toHaveLength(1);
  },
);
