import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Refusal } from "../../../src/base/refusal.ts";
import { claimSeat } from "../../../src/features/live-seats/pi-observation.ts";
import { herdrClient } from "../../../src/integrations/herdr/client.ts";
import { HerdrRefusal } from "../../../src/integrations/herdr/protocol.ts";
import { CAPABILITY } from "../../../src/integrations/pi/transcript.ts";
import { wakeSeat } from "../../../src/integrations/pi/wake.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

// Herdr answers in this process, so that what follows a typed line is there before any wait begins.
vi.mock("../../../src/integrations/herdr/client.ts");

function seatedPi() {
  const world = scratch();
  const desk = new Store(world.desk);
  const transcript = join(world.root, "pi.jsonl");
  const seat = { address: "driver.a@shop", session: "forge", pane: "w1:p1", piSession: "one", transcript };
  const pane = { agent: "pi", agent_status: "idle", agent_session: { value: transcript } };
  claimSeat(desk, { seat: seat.address, pid: process.pid, model: "model", cwd: world.root });

  function offerWake() {
    const data = { seat: seat.address, pi_session: seat.piSession, pane: seat.pane };
    appendFileSync(
      transcript,
      `${JSON.stringify({ id: "1", type: "custom", customType: CAPABILITY, data })}\n`,
    );
  }

  async function wake(onLine) {
    const typed = [];
    vi.mocked(herdrClient).mockReturnValue({
      findPane: async () => pane,
      processInfo: async () => ({ foreground_processes: [{ pid: process.pid }] }),
      readScreen: async () => "",
      async promptAgent(_pane, line) {
        typed.push(line.split(" ")[0]);
        onLine();
      },
    });
    return { ...(await wakeSeat(desk, seat, { env: {}, patience: { stepMs: 5, idleMs: 5 } })), typed };
  }

  return { pane, offerWake, wake };
}

test.each([
  ["working", "deferred"],
  ["blocked", "refused"],
])("a Pi that stays %s after its reload is %s, and gets no wake command", async (status, outcome) => {
  const { pane, offerWake, wake } = seatedPi();
  const verdict = await wake(() => {
    offerWake();
    pane.agent_status = status;
  });
  expect(verdict).toMatchObject({ outcome, typed: ["/reload"] });
});

test.each([
  ["refused", new HerdrRefusal("agent_blocked", "It is blocked."), "It is blocked."],
  ["failed", new Refusal("herdr-timeout", "No answer."), "No answer. The command may have reached Pi."],
])("a command that Herdr does not confirm is %s, and is not sent again", async (outcome, error, detail) => {
  const { offerWake, wake } = seatedPi();
  offerWake();
  const verdict = await wake(() => {
    throw error;
  });
  expect(verdict).toEqual({ outcome, detail, typed: ["/flow-wake"] });
});
