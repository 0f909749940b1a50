import { createHash } from "node:crypto";

/** Choices that follow from a name alone. Each actor has its own, so timing never changes another's choices. */
export class Dice {
  private throws = 0;

  constructor(private readonly name: string) {}

  for(actor: string): Dice {
    return new Dice(`${this.name}/${actor}`);
  }

  below(limit: number): number {
    const bytes = createHash("sha256")
      .update(`${this.name} ${this.throws++}`)
      .digest();
    return Math.floor((bytes.readUInt32BE() / 2 ** 32) * limit);
  }

  pick<T>(choices: T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  /** Every card once in a random order, again and again. */
  *deal<T>(cards: T[]): Generator<T, never> {
    for (;;) {
      const left = [...cards];
      while (left.length > 0) yield* left.splice(this.below(left.length), 1);
    }
  }
}
