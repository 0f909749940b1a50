import { join } from "node:path";
import { expect, test } from "vitest";
import { readSeat } from "../../../src/desk/seats/seat.ts";
import { observePane } from "../../../src/features/live-seats/host.ts";
import { notifierLock, writeNotices } from "../../../src/features/live-seats/notices.ts";
import { claimSeat } from "../../../src/features/live-seats/pi-observation.ts";
import { isLocked } from "../../../src/store/lock.ts";
import { CART, LEAD, office, TAX } from "../../desk/mail/office.ts";
import { herdrStandIn } from "../../integrations/herdr/stand-in.ts";
import { inProcess } from "../../support/in-process.ts";
import { slowTest } from "../../support/size.ts";
import { privateTmux } from "../../support/tmux.ts";

const LISTENER = "tee heard";

function seatInTmux() {
  const world = office();
  const tmux = privateTmux(world);
  const call = inProcess(world);
  const pane = tmux.pane();

  return {
    ...world,
    tmux,
    pane,
    call,
    attach: (args = CART) => world.cli(`attach ${args}`, { env: tmux.inside(pane) }),
    send: (args = "") =>
      world.cli(`post ${world.thread} --from ${LEAD} --to cart@shop --body Secret ${args}`),
    heard: () => world.read(join(world.home, "heard")).split("\n").filter(Boolean),
    waits: (reason) =>
      world.waitFor(async () => {
        const { mail_wait } = (await call(`status seat ${CART}`)).output;
        return mail_wait?.reason.includes(reason) && mail_wait;
      }, `a wait for: ${reason}`),

    async listen() {
      // What is typed before the prompt shows is echoed ahead of it.
      await tmux.shows(pane, /\S/);
      await tmux.enter(pane, LISTENER);
      await world.waitFor(() => tmux.show(pane, "#{pane_current_command}") === "tee");
    },
  };
}

test("a notice waits out a shell, copy mode and half a line, and is then sent once", async () => {
  const { tmux, pane, attach, send, heard, waits, listen, call, ...world } = seatInTmux();
  expect((await attach()).stdout).toBe(`${CART}  attached  tmux  wake:host\n`);
  expect(readSeat(world.store, CART).runtime).toMatchObject({
    addresses: { tmux: pane },
    tmux_server: { socket: tmux.socket },
  });

  const first = (await send()).stdout.trim();
  expect(await waits("No agent")).toMatchObject({ messages: 1, retrying: true });
  expect((await world.cli("status")).stdout).toContain(`mail waiting  ${CART}`);
  expect(tmux.screen(pane)).not.toContain("Deskmoot");

  await listen();
  await world.waitFor(() => heard().length === 1);
  expect(heard()[0]).toBe(
    `New Deskmoot message from ${LEAD} to ${CART} in thread ${world.thread}, subject: Totals. ` +
      `Take your mail with deskmoot inbox, or see this one with deskmoot message read ${first}`,
  );

  tmux.run("send-keys", "-t", pane, "-l", "half");
  tmux.run("copy-mode", "-t", pane);
  const second = (await send()).stdout.trim();
  await waits("copy mode");
  tmux.run("send-keys", "-t", pane, "-X", "cancel");
  await waits("no empty prompt");
  tmux.run("send-keys", "-t", pane, "Enter");

  await world.waitFor(() => heard().length === 3 && !isLocked(notifierLock(world.store, CART)));
  expect(heard().slice(1)).toEqual(["half", expect.stringContaining(second)]);
  expect((await call("status")).output.attention).toEqual([]);
  expect(await world.bodies()).toEqual(["Secret", "Secret"]);
});

slowTest(
  "a pane of another seat, or of a hung, dead or restarted server, gets nothing and loses nothing",
  async () => {
    const { tmux, pane, attach, send, heard, waits, listen, call, ...world } = seatInTmux();
    await listen();
    await attach();
    await attach(TAX);
    await send();
    await waits(`now belongs to ${TAX}`);
    await world.bodies();
    await attach();

    const server = Number(tmux.show(pane, "#{pid}"));
    process.kill(server, "SIGSTOP");
    expect(await send()).toMatchObject({ status: 0, stderr: "" });
    await waits("did not answer");
    process.kill(server, "SIGKILL");
    expect(await send()).toMatchObject({ status: 0, stderr: "" });

    expect(await world.waitFor(() => tmux.pane(["tee", "heard"]))).toBe(pane);
    await waits("tmux has restarted");
    expect(heard()).toEqual([]);

    await attach();
    await world.waitFor(() => heard().length === 2);
    expect(await world.bodies()).toHaveLength(2);
  },
);

test("a thread's wakes are bounded, and the seat, the sender and status are told", async () => {
  const { attach, send, heard, listen, call, ...world } = seatInTmux();
  await listen();
  await attach();
  const wakes = Array(19).fill({ thread: world.thread, at: new Date().toISOString() });
  writeNotices(world.store, CART, {
    attached_at: readSeat(world.store, CART).runtime.attached_at,
    told: [],
    wakes,
  });

  await send();
  await world.waitFor(
    () => heard()[0].includes("limit of wakes") && !isLocked(notifierLock(world.store, CART)),
  );
  expect(await send()).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("at most 20 times an hour"),
  });
  expect((await call("status")).output.attention).toMatchObject([
    { next: `deskmoot notify ${CART} --again` },
  ]);
  expect((await call(`notify ${CART}`)).status).toBe(1);
  expect(heard()).toHaveLength(1);

  for (let count = 0; count < 5; count++) world.post();
  expect((await call(`notify ${CART} --again`)).status).toBe(0);
  await world.waitFor(() => heard()[1].includes("6 more are pending"));
});

test("a native wake or a live Pi gets no keys, and status shows the Pi's activity", async () => {
  const { attach, send, heard, listen, call, waits, ...world } = seatInTmux();
  await listen();
  await attach(`${CART} --wake native`);
  await send();
  expect(world.exists(notifierLock(world.store, CART))).toBe(false);

  claimSeat(world.store, { seat: CART, pid: 7, model: "scripted/model", cwd: "/w" });
  await attach(`${CART} --wake host`);
  await waits("Pi takes mail");
  expect(heard()).toEqual([]);
  expect((await world.cli(`status seat ${CART}`)).stdout).toMatch(
    /activity.*active: Pi with scripted\/model/,
  );

  const file = join(world.desk, ".atdd-flow/pi-runtime", `${encodeURIComponent(CART)}.yaml`);
  world.write({
    [file]: world.read(file).replace(/heartbeat_at: .*/, 'heartbeat_at: "2020-01-01T00:00:00Z"'),
  });
  expect((await call(`status seat ${CART}`)).output.activity.state).toBe("stale");
  await world.waitFor(() => heard().length === 1);
});

test("a dispatch is announced, and a seat is not retired under its agent", async () => {
  const { tmux, pane, heard, listen, call, ...world } = seatInTmux();
  await listen();
  await call(`bind ${CART} --address ${pane} --socket ${tmux.socket} --agent pi`);
  const task = {
    id: "cart",
    title: "Cart",
    status: "todo",
    coordinator: LEAD,
    done_when: [{ text: "Sums" }],
  };
  world.put("work/shop/tasks/cart.yaml", task);

  const terms = "--immediate --priority high --mutation-boundary src";
  expect(await call(`task assign shop cart --assignee ${CART} --by ${LEAD} ${terms}`)).toMatchObject({
    status: 0,
  });
  await world.waitFor(() => heard()[0].includes("Immediate assignment shop/cart"));
  const { message } = (await call(`task observe-assignment shop cart --by ${LEAD}`)).output;
  await world.waitFor(() => heard()[1].endsWith(message));

  world.put("work/shop/tasks/cart.yaml", { ...task, status: "done", assignee: CART });
  expect((await call(`seat retire ${CART} --by ${LEAD}`)).error).toMatchObject({
    code: "live-agent",
    message: expect.stringContaining(`tee (pane ${pane})`),
  });
});

test("Herdr prompts the bound session's agent once it is idle, and use switches hosts", async () => {
  const { attach, send, waits, call, ...world } = seatInTmux();
  const herdr = herdrStandIn(world, { sessions: ["forge", "other"] });
  const pane = herdr.addPane({ agent: "codex", agent_status: "blocked" });
  herdr.addPane({ session: "other", agent: "codex", agent_status: "idle" });
  const prompts = () => herdr.calls().filter((words) => words.includes("prompt"));

  expect((await call(`attach ${CART} --application herdr`)).error.message).toContain("HERDR_SESSION");
  expect((await call(`application use ${CART} herdr`)).error.code).toBe("no-pane");
  await call(`bind ${CART} --application herdr --address ${pane}`);
  const id = (await send()).stdout.trim();
  await waits("which Herdr session");

  await world.cli(`attach ${CART} --application herdr`, { env: herdr.inside(pane) });
  await waits("asking a person");
  await attach();
  await waits("No agent");
  expect(prompts()).toEqual([]);

  herdr.setPane(pane, { agent_status: "idle", screen: "› half a thought\n\n  model" });
  expect((await call(`application use ${CART} herdr`)).output.runtime.addresses).toEqual({
    herdr: { session: "forge", pane },
    tmux: "%0",
  });
  await waits("not sent yet");
  expect(prompts()).toEqual([]);
  herdr.setPane(pane, { screen: "› half a thought\n\n• Go on.\n\n›\n\n  model" });
  await world.waitFor(() => prompts().length > 0);
  expect(prompts()).toEqual([["--session", "forge", "agent", "prompt", pane, expect.stringContaining(id)]]);

  await call(`bind ${TAX} --application Herdr --session forge --address ${pane}`);
  expect(await observePane(world.store, readSeat(world.store, CART), world.env)).toEqual({
    state: "gone",
    reason: `The pane ${pane} now belongs to ${TAX}.`,
  });
});
