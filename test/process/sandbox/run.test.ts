import { expect, test } from "vitest";
import { FIX, scriptedShop } from "../../features/run/scripted-shop.ts";

test("a confined driver's work lands, and its write to the checkout fails", async () => {
  const shop = scriptedShop();
  shop.confine();
  shop.next("coder", `${FIX}; echo mine > ${shop.repo.path}/stray.txt || true`);
  expect(await shop.run("--merge")).toMatchObject({ outcome: "merged" });
  expect(shop.exists("shop/stray.txt")).toBe(false);
});
