import { readDeskStatus } from "../../commands/status/desk-status.ts";
import { defineQuery } from "./query.ts";

export const count = defineQuery({
  run: (_input, { desk }) => ({ concerns: readDeskStatus(desk, { all: false }).attention.length }),
});
