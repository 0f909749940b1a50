export type Reader = (path: string) => Promise<string | undefined>;

/** The way from a check command through the scripts that it runs, and the changes met on it. */
export class Trail {
  readonly changes = new Set<string>();
  readonly changed: ReadonlySet<string>;
  private readonly visited = new Set<string>();
  private readonly texts = new Map<string, Promise<[string | undefined, string | undefined]>>();

  constructor(
    changed: string[],
    private readonly before: Reader,
    private readonly after: Reader,
  ) {
    this.changed = new Set(changed);
  }

  /** Scripts may call each other in a circle. */
  isFirstVisit(...place: string[]): boolean {
    const key = place.join("\0");
    if (this.visited.has(key)) return false;
    this.visited.add(key);
    return true;
  }

  /** A file's text on the base and on the branch. One outside the repository has neither. */
  versions(path: string): Promise<[string | undefined, string | undefined]> {
    const known = this.texts.get(path) ?? this.read(path);
    this.texts.set(path, known);
    return known;
  }

  compare(subject: string, was: string | undefined, is: string | undefined): void {
    if (was === is) return;
    this.changes.add(
      `${subject} was ${was === undefined ? "added" : is === undefined ? "removed" : "changed"}`,
    );
  }

  async compareFile(path: string): Promise<void> {
    this.compare(path, ...(await this.versions(path)));
  }

  private async read(path: string): Promise<[string | undefined, string | undefined]> {
    if (/^(\/|\.\.(\/|$)|\.$)/.test(path)) return [undefined, undefined];

    const was = await this.before(path);
    return [was, this.changed.has(path) ? await this.after(path) : was];
  }
}

/** Follows shell text that runs in `folder`. */
export type FollowShell = (script: string, folder: string) => Promise<void>;
