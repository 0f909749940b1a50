import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { openDashboard } from "./support/dashboard.ts";

const blocked = (title) =>
  `{ title: ${title}, status: todo, blocker: No password, coordinator: main@shop, done_when: [{ text: Works }] }\n`;

slowTest(
  "an open page counts and notifies, recovers from a restart, and empties when its token is replaced",
  async () => {
    const world = scratch();
    const addTask = (id, title) =>
      world.write({ [`${world.desk}/work/shop/tasks/${id}.yaml`]: blocked(title) });
    world.write({
      [`${world.desk}/desk.yaml`]: "desk: ours\n",
      [`${world.desk}/work/shop/project.yaml`]: "project: shop\n",
    });
    addTask("cart", "Mend the cart");

    const tolerate = /net::ERR_|401/;
    const { page, url, restart } = await openDashboard("/", { world, tolerate });
    const shows = (text) => page.locator("main", { hasText: text }).waitFor();
    const titled = (title) => page.waitForFunction((wanted) => document.title === wanted, title);
    await titled("(1) Attention · Deskmoot");

    // A headless browser shows no notification.
    await page.evaluate(() => {
      globalThis.told = [];
      globalThis.Notification = class {
        static permission = "granted";
        static requestPermission = async () => "granted";
        constructor(title) {
          globalThis.told.push(title);
        }
      };
    });
    const listed = page.waitForResponse(/attention\/waiting/);
    await page.getByRole("button", { name: "Notify me" }).press("Enter");
    await listed;
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 100))));
    addTask("till", "Mend the till");
    await titled("(2) Attention · Deskmoot");
    await page.waitForFunction(() => globalThis.told.length > 0);
    expect(await page.evaluate(() => globalThis.told)).toEqual(["Needs you: Mend the till"]);

    await restart(async () => {
      await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Tasks" }).click();
      await shows("This page did not load");

      // Whoever takes the port meanwhile learns no token, and does not get to serve the page.
      const heard = [];
      const stranger = createServer((request, response) => {
        heard.push(`${request.url} ${request.headers.authorization}`);
        response.end('{ "server": "mine", "proof": "mine" }');
      }).listen(Number(url.port), "127.0.0.1");
      await titled("No access · Deskmoot");
      expect(heard.filter((line) => !/^\/api\/greeting\?challenge=[\w-]{36} Bearer$/.test(line))).toEqual([]);
      stranger.close().closeAllConnections();
      await once(stranger, "close");
    });
    await titled("(2) Tasks · Deskmoot");
    await shows("Mend the cart");

    const renewed = await restart(undefined, ["--new-token"]);
    await shows("started with a new token");
    expect(await page.locator("body").textContent()).not.toMatch(/Mend the|does not answer/);
    await titled("No access · Deskmoot");

    await page.goto(renewed.href);
    await shows("Mend the cart");
    const kept = await page.evaluate(() => ({ ...localStorage }));
    expect(Object.values(kept)).toContain(renewed.hash.slice("#token=".length));

    // Neither the old URL nor the link for looking takes anything away.
    for (const address of [`/tasks${url.hash}`, `/#token=${kept["deskmoot-token"]}`]) {
      await page.goto(address);
      await shows("Mend the cart");
      expect(await page.evaluate(() => ({ ...localStorage }))).toEqual(kept);
      expect(page.url()).not.toContain("token");
    }
  },
);
