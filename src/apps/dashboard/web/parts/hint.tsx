import { Fragment } from "preact";
import { Command } from "./command.tsx";
import { waysOn } from "./ways-on.ts";

/** The ways forward that a hint offers, each command by itself so that it can be pasted. */
export function Hint({ text }: { text: string }) {
  return (
    <>
      {waysOn(text).map(({ words, command }) => (
        <Fragment key={`${words} ${command}`}>
          {words && <p class="muted small">{words}</p>}
          {command && <Command command={command} />}
        </Fragment>
      ))}
    </>
  );
}
