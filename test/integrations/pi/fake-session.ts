import { MAIL_MESSAGE } from "../../../src/integrations/pi/transcript.ts";

/** A session whose model moves only when the test says so. `isDeaf` makes a send fail as Pi's do: silently. */
export function fakeSession(id = "session-1", entries = []) {
  const add = (entry) => entries.push({ id: `${entries.length}`, ...entry });
  const session = {
    id,
    file: `/sessions/1_${id}.jsonl`,
    cwd: "/w",
    entries,
    warnings: [],
    wakes: 0,
    isBusy: false,
    isDeaf: false,
    hasLeft: false,
    percent: undefined,
    current: { provider: "scripted", model: "model", thinking: "low" },

    isIdle: () => !session.isBusy,
    branch: () => entries,
    model: () => session.current,
    contextPercent: () => session.percent,
    record: (customType, data) => add({ type: "custom", customType, data }),
    interject: (notice) => add({ type: "custom_message", ...notice }),
    warn: (text) => session.warnings.push(text),
    wake(notices) {
      session.wakes++;
      if (session.isDeaf) return;
      notices.forEach(session.interject);
      session.isBusy = true;
    },
    async switchTo(model) {
      session.current = model;
    },
    leave() {
      session.hasLeft = true;
    },

    of: (type) => entries.filter(({ customType }) => customType === type),
    mail: () => session.of(MAIL_MESSAGE).map(({ details }) => details.message),
  };
  return session;
}
