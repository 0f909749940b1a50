import { messageOf, Refusal } from "../../../base/refusal.ts";
import type { Store } from "../../../store/store.ts";
import type { DataOf, EntryType, PiModel, TranscriptEntry } from "../transcript.ts";

/** Something for the model to read. */
export interface Notice {
  customType: string;
  content: string;
  details: Record<string, string | number | undefined>;
}

/** All that the seat's logic asks of a running Pi. */
export interface PiSession {
  id: string;
  file: string | undefined;
  cwd: string;
  isIdle(): boolean;
  branch(): TranscriptEntry[];
  model(): PiModel | undefined;
  contextPercent(): number | undefined;

  /** Starts one turn with all of them. Only the branch shows whether they arrived. */
  wake(notices: Notice[]): void;
  /** Reaches the model before its next step, without waiting for the work to end. */
  interject(notice: Notice): void;
  /** Adds to the transcript what the model does not see. */
  record<T extends EntryType>(type: T, data: DataOf<T>): void;
  /** Throws the reason if Pi cannot use the model. */
  switchTo(model: PiModel): Promise<void>;
  warn(text: string): void;
  leave(): void;
}

/** One Pi session in one seat. */
export interface SeatSession {
  desk: Store;
  address: string;
  session: PiSession;
  env: NodeJS.ProcessEnv;
}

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

export function errorText(error: unknown): string {
  if (error instanceof Refusal) return [error.message, error.hint].filter(Boolean).join(" ");
  return messageOf(error);
}

/** Shows each warning once, though its cause is met again every second. */
export class Warnings {
  readonly #shown = new Set<string>();

  constructor(private readonly session: PiSession) {}

  show(text: string): void {
    if (!this.#shown.has(text)) this.session.warn(text);
    this.#shown.add(text);
  }

  /** An error in a timer would end Pi. The next look tries again. */
  guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.show(errorText(error));
    }
  }
}
