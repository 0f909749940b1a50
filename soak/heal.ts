import type { User } from "./user.ts";
import type { World } from "./world.ts";

const MOST_TRIES = 10;
const LATER_MS = 5 * 60_000;

/** What a person does once the faults are over: all that `status` and `doctor` say, and then `gc`. */
export async function heal(world: World, user: User): Promise<void> {
  await user.type(["resume"]);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const concerns = (await user.concerns()) ?? [];
    if (concerns.length === 0) break;
    await Promise.all(concerns.map((concern) => user.attend(concern)));
  }
  await user.readMail();

  // Leftovers are named only once they are too old to belong to work that is under way.
  world.moveClock(LATER_MS - world.clockOffsetMs());
  const { findings } = (await user.type(["doctor"])).json;
  for (const { remedy } of findings) if (remedy) await user.follow(remedy);
  await user.type(["gc"]);
}
