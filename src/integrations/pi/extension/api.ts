import { Refusal } from "../../../base/refusal.ts";
import type { TranscriptEntry } from "../entries.ts";
import type { Notice, PiSession } from "./session.ts";

interface Model {
  provider: string;
  id: string;
}

/** The part of Pi's `ExtensionContext` that is used here. */
export interface PiContext {
  cwd: string;
  hasUI: boolean;
  ui: { notify(text: string, level: "warning"): void };
  model: Model | undefined;
  modelRegistry: {
    find(provider: string, id: string): Model | undefined;
    hasConfiguredAuth(model: Model): boolean;
  };
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getBranch(): TranscriptEntry[];
  };
  isIdle(): boolean;
  getContextUsage(): { percent: number | null } | undefined;
  shutdown(): void;
}

interface Events {
  session_start: { reason: string };
  session_shutdown: unknown;
  turn_end: { message: { stopReason?: string } };
  agent_settled: { aborted: boolean };
}

interface PiCommand {
  description: string;
  handler(args: string, context: PiContext & { reload(): Promise<void> }): Promise<void>;
}

/** The part of Pi's `ExtensionAPI` that is used here. */
export interface Pi {
  on<E extends keyof Events>(event: E, handler: (event: Events[E], context: PiContext) => void): void;
  registerCommand(name: string, command: PiCommand): void;
  sendMessage(
    message: Notice & { display: boolean },
    options: { triggerTurn: boolean; deliverAs: "followUp" | "steer" },
  ): void;
  appendEntry(type: string, data: unknown): void;
  setModel(model: Model): Promise<boolean>;
  getThinkingLevel(): string;
  setThinkingLevel(level: string): void;
}

export function sessionOf(pi: Pi, context: PiContext): PiSession {
  const { sessionManager, modelRegistry } = context;

  return {
    id: sessionManager.getSessionId(),
    file: sessionManager.getSessionFile(),
    cwd: context.cwd,
    isIdle: () => context.isIdle(),
    branch: () => sessionManager.getBranch(),
    contextPercent: () => context.getContextUsage()?.percent ?? undefined,
    record: (type, data) => pi.appendEntry(type, data),
    warn: (text) => context.ui.notify(`Deskmoot: ${text}`, "warning"),
    leave: () => context.shutdown(),

    model() {
      const { model } = context;
      return model && { provider: model.provider, model: model.id, thinking: pi.getThinkingLevel() };
    },

    wake(notices) {
      for (const notice of notices) {
        const triggerTurn = notice === notices.at(-1);
        pi.sendMessage({ ...notice, display: true }, { triggerTurn, deliverAs: "followUp" });
      }
    },

    interject(notice) {
      pi.sendMessage({ ...notice, display: true }, { triggerTurn: true, deliverAs: "steer" });
    },

    async switchTo({ provider, model: id, thinking }) {
      const model = modelRegistry.find(provider, id);
      if (!model) {
        throw new Refusal("unavailable-model", `Pi does not know the model ${provider}/${id}.`, {
          hint: "See those that it knows: pi --list-models",
        });
      }
      if (!modelRegistry.hasConfiguredAuth(model) || !(await pi.setModel(model))) {
        throw new Refusal("unavailable-model", `Pi has no login for ${provider}/${id}.`, {
          hint: "Type /login in Pi.",
        });
      }
      // A change of model brings that model's own default level.
      if (thinking) pi.setThinkingLevel(thinking);
    },
  };
}
