import { now } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import type { Seat, TmuxServer } from "./seat.ts";

export interface Binding {
  application?: string;
  pane?: string;
  session?: string;
  /** The server of a tmux pane. */
  server?: TmuxServer;
  agent?: string;
  worktree?: string;
  wake?: "host" | "native";
}

/** Records where the seat's agent is and how it learns of mail. What the binding leaves out stays. */
export function bindSeat(seat: Seat, binding: Binding, deskApplication: string): Seat {
  const { pane, session, wake } = binding;
  if (Object.values(binding).some((value) => typeof value === "string" && value.trim() === "")) {
    throw new UsageError("No value of a binding can be empty.", {
      hint: "Give it a value, or leave the option out.",
    });
  }
  if (pane === undefined && (wake === undefined || session !== undefined)) {
    throw new UsageError("Missing --address.", { hint: "Only --wake can be set without a pane." });
  }
  requireUnretired(seat);

  const kept = pane === undefined ? seat.runtime?.application : undefined;
  const application = binding.application ?? kept ?? deskApplication;
  if (session !== undefined && application !== "herdr") {
    throw new UsageError(`--session is for herdr, not ${application}.`, {
      hint: "Leave it out, or add --application herdr.",
    });
  }

  const added = pane === undefined ? {} : { [application]: session === undefined ? pane : { session, pane } };
  return {
    ...seat,
    agent: binding.agent ?? seat.agent,
    worktree: binding.worktree ?? seat.worktree,
    runtime: {
      ...seat.runtime,
      application,
      addresses: { ...seat.runtime?.addresses, ...added },
      tmux_server: "tmux" in added ? binding.server : seat.runtime?.tmux_server,
      attached_at: now(),
      wake: wake ?? seat.runtime?.wake,
    },
  };
}

/** Makes another of the seat's stored panes the one that counts. */
export function useApplication(seat: Seat, application: string): Seat {
  const { address, runtime } = seat;
  requireUnretired(seat);
  if (!runtime || !Object.hasOwn(runtime.addresses, application)) {
    throw new Refusal("no-pane", `${address} has no pane in ${application}.`, {
      hint: `deskmoot bind ${address} --application ${application} --address <pane>`,
    });
  }
  if (runtime.application === application) return seat;
  return { ...seat, runtime: { ...runtime, application, attached_at: now() } };
}

function requireUnretired({ address, retired }: Seat): void {
  if (retired) throw new Refusal("retired", `${address} is retired.`, { hint: "deskmoot seat list" });
}
