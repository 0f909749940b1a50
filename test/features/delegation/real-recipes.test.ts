import { describe, expect, test } from "vitest";
import { inOrder } from "../../agents/model-server.ts";
import { codexSandboxStarts, realAgent } from "../../agents/real-agent.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { CHECK, expectNothingLeft, FILES, leg, legsOf, plan } from "./recipe-shop.ts";

const answer = (result) => ({ say: JSON.stringify(result) });
const APPROVE = answer({ decision: "approved", summary: "I saw it work." });
const writes = (file) => [{ write: file, content: `${file}\n` }, { say: `I wrote ${file}.` }];

/** Claude Code coordinates. Each model makes the moves of the first part whose words are in its prompt. */
async function orchestra(parts) {
  const world = scratch();
  const repo = world.repository(FILES);
  const script = (conversation) => {
    const prompt = conversation.prompts.join("\n");
    const moves = Object.entries(parts).find(([words]) => prompt.includes(words))?.[1] ?? [APPROVE];
    return inOrder(...moves)(conversation);
  };
  await realAgent(world, "claude", script);
  const codex = await realAgent(world, "codex", script);

  return {
    ...world,
    repo,
    follow: (recipe, ...flags) =>
      world.cli(["orchestrate", "claude", "Do the work.", "--recipe", recipe, ...flags]),
    codexSaw: () => codex.exchanges.flatMap(({ conversation }) => conversation.toolResults).join("\n"),
  };
}

describe.skipIf(!codexSandboxStarts())("with Claude Code and Codex", () => {
  test("review-panel gives one verdict from both", async () => {
    const findings = [{ title: "A key is committed", severity: "high", file: "key.txt", line: 1 }];
    const object = answer({ decision: "changes_requested", summary: "It leaks.", findings });
    const shop = await orchestra({
      "You chair a panel": [{ say: "Let the panel look." }],
      "Your lens is correctness": [{ run: "cat key.txt" }, object],
      "Your lens is performance": [object],
    });
    shop.write({ "shop/key.txt": "made-up key\n" });

    const run = await shop.follow("review-panel");

    expect(run.status, run.stderr).toBe(1);
    expect(run.stdout).toContain(
      "Changes requested by correctness-security (codex), performance-maintainability (claude).",
    );
    expect(run.stdout.match(/A key is committed/g)).toHaveLength(1);
    expect(shop.codexSaw()).toContain("made-up key");
    expectNothingLeft(shop.repo);
  });

  slowTest("decompose-and-verify builds two legs, whose merged work lands", async () => {
    const shop = await orchestra({
      "Your delegations are back": [answer({ decision: "implemented", summary: "Both are there." })],
      "You lead the implementation": [
        answer(plan(leg("csv", "implement", "claude"), leg("tsv", "implement", "claude"))),
      ],
      "You verify work": [{ run: "cat csv.txt tsv.txt > built && cat built" }, APPROVE],
      "Do csv.": writes("csv.txt"),
      "Do tsv.": writes("tsv.txt"),
    });

    const { json, stderr } = await shop.follow("decompose-and-verify", ...CHECK, "--json");

    expect(json, stderr).toMatchObject({ outcome: "ready" });
    expect(await legsOf(shop)).toEqual(["csv claude", "tsv claude", "verify codex"]);
    expect(shop.codexSaw()).toContain("csv.txt\ntsv.txt");
    expect(await shop.cli(["task", "land", json.project, json.task])).toMatchObject({ status: 0 });
    expect(shop.repo.git("ls-files").split("\n")).toEqual(["check.sh", "csv.txt", "list.txt", "tsv.txt"]);
    expectNothingLeft(shop.repo, json.branch);
  });

  test("verifier has Claude Code check what Codex wrote, though Codex was asked to", async () => {
    const shop = await orchestra({
      "Your delegations are back": [{ say: "It is verified." }],
      "checked by another": [
        answer(plan(leg("produce", "implement", "codex"), leg("verify", "review", "codex"))),
      ],
      "You verify work": [{ run: "sh check.sh" }, APPROVE],
      "Do produce.": writes("limit.txt"),
    });

    const run = await shop.follow("verifier", ...CHECK, "--skip-native-review-fanout", "--merge", "--json");

    expect(run.json, run.stderr).toMatchObject({ outcome: "merged" });
    expect(await legsOf(shop)).toEqual(["produce codex", "verify claude"]);
    expect(shop.read("shop/limit.txt")).toBe("limit.txt\n");
    expectNothingLeft(shop.repo, run.json.branch);
  });
});
