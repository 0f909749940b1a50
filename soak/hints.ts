import { wordsOf } from "../test/support/world.ts";

const COMMAND = /(?:^|: )((?:deskmoot|rm|git) .*?)(?=, then: |$)/gm;

/** The commands that a hint tells a person to type, in order. */
export function commandsIn(hint: string): string[][] {
  return [...hint.matchAll(COMMAND)].map(([, command]) => wordsOf(command));
}
