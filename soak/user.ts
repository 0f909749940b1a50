import { spawnSync } from "node:child_process";
import { commandsIn } from "./hints.ts";
import type { World } from "./world.ts";

export interface Concern {
  kind: string;
  subject: string;
  reason: string | null;
  next: string;
}

const PATIENCE_MS = 120_000;
const SLOWEST_PACE_MS = 300;
const NEEDS_ACTION = ["interrupted", "failed", "paused", "ready"];

/** A person who types commands, and after a setback does only what Deskmoot says to. */
export class User {
  /** Texts that a command reported as saved, and those whose command was cut short. */
  readonly saved: string[] = [];
  readonly unsure: string[] = [];
  /** Commands that crashed or hung. */
  readonly mishaps: string[] = [];
  mailRead = "";
  /** How long `status` last took, which says how busy the machine is. */
  paceMs = 100;
  private readonly inHand = new Set<string>();

  constructor(private readonly world: World) {}

  async type(args: string[]) {
    const line = `deskmoot ${args.join(" ")}`;
    const live = this.world.start([...args, "--json"]);
    this.world.tell(`${live.pid} ${line}`);
    const deadline = setTimeout(() => {
      this.mishaps.push(`${line} hung: ${live.stderr}`);
      live.kill("SIGKILL");
    }, PATIENCE_MS);

    const ended = await live.finished;
    clearTimeout(deadline);
    const said = ended.status === 0 ? "" : `\n${ended.stderr}${ended.stdout}`;
    this.world.tell(`${live.pid} ended with ${ended.signal ?? ended.status}${said}`);

    const crashed = ended.status && (ended.stdout === "" || /"code": ?"internal"/.test(ended.stdout));
    if (crashed) this.mishaps.push(`${line} crashed: ${ended.stderr}${ended.stdout}`);
    return ended;
  }

  async save(text: string, args: string[]): Promise<void> {
    const { status } = await this.type(args);
    (status === 0 ? this.saved : this.unsure).push(text);
  }

  async readMail(): Promise<void> {
    const { stdout } = await this.type(["inbox", "operator@desk"]);
    this.mailRead += stdout;
  }

  /** The runs that wait for a person. Nothing if `status` itself was cut short. */
  async concerns(): Promise<Concern[] | undefined> {
    const startedAt = performance.now();
    const ended = await this.type(["status"]);
    if (ended.status !== 0) return undefined;

    this.paceMs = Math.min(performance.now() - startedAt, SLOWEST_PACE_MS);
    const waiting: Concern[] = ended.json.attention;
    return waiting.filter(({ kind, subject }) => NEEDS_ACTION.includes(kind) && !this.inHand.has(subject));
  }

  async attend({ subject, reason, next }: Concern): Promise<void> {
    this.world.tell(`${subject}: ${reason} -> ${next}`);
    this.inHand.add(subject);
    await this.follow(next);
    this.inHand.delete(subject);
  }

  /** A command that is refused may have a hint of its own, which is followed too. */
  async follow(hint: string, depth = 2): Promise<void> {
    const { env, repository } = this.world;
    for (const [program = "", ...args] of commandsIn(hint)) {
      if (program !== "deskmoot") {
        spawnSync(program, args, { env, cwd: repository.path });
        continue;
      }
      const ended = await this.type(args);
      const further = ended.status === 1 && ended.stdout !== "" && ended.json.error?.hint;
      if (further && depth > 0) await this.follow(further, depth - 1);
    }
  }
}
