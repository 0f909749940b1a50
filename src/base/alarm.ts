/** A pause that news cuts short. News that comes between two pauses is not remembered. */
export class Alarm {
  ring = (): void => {};

  pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.ring = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
