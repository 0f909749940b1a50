import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { readSeat } from "../../../src/desk/seats/seat.ts";
import { findBoundReceipt } from "../../../src/integrations/pi/records.ts";
import { Store } from "../../../src/store/store.ts";
import { MAIN, staffedShop } from "../../desk/staffed-shop.ts";
import { inProcess } from "../../support/in-process.ts";
import { herdrStandIn } from "../herdr/stand-in.ts";

const asFlags = (values) => Object.entries(values).flatMap(([name, value]) => [`--${name}`, value]);

/** A shop with Pi in its portfolio and the Herdr sessions `forge` and `old`. */
export function piShop() {
  const world = staffedShop();
  const herdr = herdrStandIn(world, { sessions: ["forge", "old"] });
  const store = new Store(world.desk);
  const call = inProcess(world);
  world.put("models.yaml", {
    models: [
      { id: "claude", executable: "claude" },
      { id: "off", executable: "pi", enabled: false },
      { id: "strong", executable: "pi", args: ["--model", "big"] },
      { id: "weak", executable: "pi" },
    ],
  });

  /** Every record with its text, and all that Herdr holds. */
  const everything = () => ({
    files: readdirSync(world.desk, { recursive: true, encoding: "utf8" })
      .filter((file) => !file.startsWith(".deskmoot") && statSync(join(world.desk, file)).isFile())
      .map((file) => [file, world.read(join(world.desk, file))]),
    herdr: [herdr.state("forge"), herdr.state("old")],
  });

  async function ok(line) {
    const { error, output } = await call(line);
    expect(error).toBeUndefined();
    return output;
  }

  const place = (source) => ({ "source-herdr-session": source.herdr_session, "source-pane": source.pane });

  return {
    ...world,
    herdr,
    store,
    call,
    ok,
    everything,
    runtime: (address) => readSeat(store, address).runtime,
    receipt: (address) => findBoundReceipt(store, readSeat(store, address)),

    async refused(line, code) {
      const before = everything();
      const { error } = await call(line);
      expect(error?.code, error?.message).toBe(code);
      expect(everything()).toEqual(before);
      return error;
    },

    /** Writes a transcript, and gives its path. */
    transcript(id, path = join(world.root, `sessions/2026_${id}.jsonl`)) {
      world.write({ [path]: `${JSON.stringify({ type: "session", id })}\n{"type":"message","id":"é"}\n` });
      return path;
    },

    leave: (pane, session?) =>
      herdr.setPane(
        pane,
        { agent: undefined, name: undefined, agent_session: undefined, processes: undefined },
        session,
      ),

    authorize: (
      id,
      source,
      { seat = MAIN, pane = source.pane, cwd = world.repo.path, by = "operator@desk" } = {},
    ) => [
      ...["pi", "runtime", "authorize-adoption", id],
      ...asFlags({ by, seat, "pi-session": source.pi_session, "pi-session-path": source.pi_session_path }),
      ...asFlags({
        ...place(source),
        "target-herdr-session": "forge",
        "target-pane": pane,
        "target-cwd": cwd,
      }),
    ],

    adopt: (authorization, source, { seat = MAIN, pane = source.pane } = {}) => [
      ...["pi", "runtime", "launch", seat],
      ...asFlags({
        "herdr-session": "forge",
        pane,
        "adopt-session": source.pi_session_path,
        ...place(source),
        authorization,
      }),
    ],

    replace: (source, flags) => [
      ...["handover", "replace", MAIN],
      ...asFlags({
        "source-pi-session": source.pi_session,
        "source-pi-session-path": source.pi_session_path,
        ...place(source),
        "herdr-session": "forge",
        "target-pane": source.pane,
        "target-cwd": world.repo.path,
        ...flags,
      }),
    ],
  };
}
