import assert from "node:assert/strict";
import { test } from "node:test";
import { retry } from "../src/retry.js";

test("gives the first success", async () => {
  assert.equal(await retry(async () => "paid", 3), "paid");
});

test("never calls more often than it is allowed to", async () => {
  let calls = 0;
  const decline = async () => {
    calls++;
    throw new Error("declined");
  };

  await retry(decline, 3).catch(() => {});
  assert.ok(calls <= 3, `called ${calls} times`);
});
