import { Refusal } from "../../../base/refusal.ts";
import { defineQuery, param } from "./query.ts";
import { COLUMNS, CONDITIONS, readBoard } from "./task/board.ts";
import { listFiles, readChange } from "./task/changes.ts";
import { readLocalGate, readTaskDetail } from "./task/detail.ts";
import { readFileDiff } from "./task/file-diff.ts";

const TASK = { project: param.required(), id: param.required() };
/** Round 0 is the change as it stands. */
const CHANGE = { ...TASK, round: param.integer(0), candidate: param.text(), since: param.text() };

export const board = defineQuery({
  input: {
    q: param.text(),
    project: param.text(),
    only: param.choice(CONDITIONS),
    state: param.choice(COLUMNS),
    page: param.integer(1),
  },
  run: (filter, scope) => readBoard(scope, filter),
});

export const detail = defineQuery({
  input: TASK,
  run: (name, scope) => readTaskDetail(scope, name),
});

export const gate = defineQuery({
  input: TASK,
  run: (name, { desk, context }) => readLocalGate(desk, name, context.env),
});

export const files = defineQuery({
  input: { ...CHANGE, q: param.text(), page: param.integer(1) },
  async run({ q, page, ...wanted }, { desk, context }) {
    try {
      return listFiles(await readChange(desk, wanted, context.env), { q, page });
    } catch (error) {
      // Most tasks have no branch at first, so that is an answer and no failure.
      if (error instanceof Refusal) return { absent: error.message };
      throw error;
    }
  },
});

export const file = defineQuery({
  input: { ...CHANGE, path: param.required(), show: param.text() },
  run: async ({ path, show, ...wanted }, { desk, context }) =>
    readFileDiff(await readChange(desk, wanted, context.env), path, show),
});
