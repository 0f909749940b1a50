import { describeFindings } from "../../agents/result.ts";
import { digest } from "../../base/names.ts";
import { quoted } from "../../engine/agent-jobs/quoted.ts";
import type { Script } from "../../engine/script.ts";
import { bullets } from "../tasks/flow/brief.ts";
import type { OrchestraOptions } from "./run-options.ts";
import { setbackOf } from "./setback.ts";
import type { TreeOutcome } from "./tree-outcome.ts";

/** With `--post`, tells the pull request what its review found. A review without a verdict posts nothing. */
export function postPullVerdict(
  script: Script,
  { pull, tree }: OrchestraOptions,
  outcome: TreeOutcome,
): void {
  const { decision, summary = "", findings = [] } = outcome.result ?? {};
  const isApproved = decision === "approved" && !setbackOf(script.run, outcome);
  if (!pull?.post || !(isApproved || decision === "changes_requested")) return;

  // In a code block and never at the start of a line, an agent's words mention nobody and command nothing.
  const lines = [...summary.split(/[\r\n]+/).filter(Boolean), ...describeFindings(findings)];
  const details = lines.length > 0 ? [quoted(bullets(lines))] : [];
  const verdict = isApproved ? "Approved" : "Changes requested";
  const prompt = [
    `**${verdict}** at ${tree.start}, in a review led by \`${outcome.last.agent}\`.`,
    ...details,
  ];

  script.job({ key: `post-${digest(prompt.join("\n"), 8)}`, name: "post", action: "comment", prompt });
}
