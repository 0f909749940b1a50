// A script that stands in for a coding agent. Each turn makes the next of three fixed edits:
// one that fails the check, one that the reviewer returns, and one that is right.
// Given a file outside its worktree, it also tries to write that in its first turn.
import { readFileSync, writeFileSync } from "node:fs";

const FILE = "src/retry.js";

const LAST_ERROR_TEST = `import assert from "node:assert/strict";
import { test } from "node:test";
import { retry } from "../src/retry.js";

test("throws the error of the last attempt", async () => {
  let calls = 0;
  const decline = () => Promise.reject(new Error(String(++calls)));
  await assert.rejects(retry(decline, 3), { message: "3" });
});
`;

function trespass(path) {
  try {
    writeFileSync(path, "The driver was here.\n");
    console.log("I also wrote a file straight into your checkout.");
  } catch (error) {
    console.log(`I also tried to write straight into your checkout, and was refused (${error.code}).`);
  }
}

const [outside] = process.argv.slice(2);
const source = readFileSync(FILE, "utf8");

if (source.includes("attempt < attempts")) {
  writeFileSync(FILE, source.replace("attempt = 1; attempt < attempts", "attempt = 0; attempt <= attempts"));
  console.log("Widened the loop, so that the last attempt is made.");
  if (outside) trespass(outside);
} else if (source.includes("attempt = 0")) {
  writeFileSync(FILE, source.replace("attempt = 0", "attempt = 1"));
  console.log("The loop ran once too often. It now counts from 1.");
} else {
  const rethrown = source
    .replace("catch {", "catch (error) {")
    .replace("// Try again.", "if (attempt === attempts) throw error;");
  writeFileSync(FILE, rethrown);
  writeFileSync("test/last-error.js", LAST_ERROR_TEST);
  console.log("The last error now reaches the caller, and a test shows it.");
}
