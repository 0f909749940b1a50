import { type FSWatcher, watch } from "node:fs";
export class DeskTree {
  #watcher: FSWatcher | undefined;
  constructor(readonly root: string) {}
  onChange(tell: () => void): void {
    try {
      this.#watcher = watch(
        this.root,
        { recursive: true },
        (_, file) => void (/index|locks/.test(file ?? "") || tell()),
      );
      this.#watcher.on("error", () => {});
    } catch {}
  }
  poll(_files: number): void {}
  close(): void {
    this.#watcher?.close();
  }
}
