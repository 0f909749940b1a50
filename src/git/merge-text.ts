import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, tryGit } from "./git.ts";

/** A three-way merge of texts, line by line. Where the two changes clash, `ours` stands. */
export async function mergeText(
  versions: Record<"ours" | "base" | "theirs", string>,
): Promise<{ text: string; clashed: boolean }> {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-merge-"));
  try {
    for (const [name, text] of Object.entries(versions)) writeFileSync(join(folder, name), text);

    const files = ["ours", "base", "theirs"];
    const plain = await tryGit(folder, ["merge-file", "--stdout", ...files]);
    if (plain.status === 0) return { text: plain.stdout, clashed: false };
    return { text: await git(folder, ["merge-file", "--stdout", "--ours", ...files]), clashed: true };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
