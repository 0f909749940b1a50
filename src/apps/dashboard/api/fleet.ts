import { Refusal } from "../../../base/refusal.ts";
import { configuredQueue } from "../../../engine/fleet.ts";
import { readFleet } from "../../../integrations/fleet/queue/open.ts";
import { defineQuery, pageOf, param } from "./query.ts";

export const show = defineQuery({
  input: { page: param.integer(1) },

  async run({ page }, { context }) {
    const url = configuredQueue(context.env);
    if (url === undefined) {
      throw new Refusal("not-found", "This dashboard knows of no queue.", {
        hint: "Start it with DESKMOOT_QUEUE set.",
      });
    }

    const { workers, ...rest } = await readFleet(url);
    return { ...rest, workers: pageOf(workers, page) };
  },
});
