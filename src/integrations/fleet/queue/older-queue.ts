// Deskmoot 0.1.0 kept its queue in the schema `deskmoot`, in tables that today's pg-boss cannot migrate.
import { Refusal } from "../../../base/refusal.ts";
import { type QueueParts, queueName } from "./boss.ts";
import { CONTENT } from "./contents.ts";

const OLDER_JOBS = "deskmoot.job";

/** A run sends its cancelled and failed jobs anew when it is resumed. */
const WORTH_MOVING = `SELECT id, name FROM ${OLDER_JOBS} WHERE state <= 'completed' ORDER BY created_on`;

const OLDER_CONNECTIONS = `
  SELECT FROM pg_stat_activity
  WHERE datname = current_database() AND application_name = 'deskmoot'
    AND application_name <> current_setting('application_name')`;

const MOVE = `
  WITH older AS (DELETE FROM ${OLDER_JOBS} WHERE id = $1 RETURNING *)
  INSERT INTO ${CONTENT} (row_id, id, queue, lease_ms, payload, result)
  SELECT id, data->>'id', $2, extract(epoch FROM expire_in) * 1000, data->>'json',
    CASE WHEN state = 'completed' THEN output->>'json' END
  FROM older
  RETURNING result IS NOT NULL AS completed`;

/** Moves each unfinished job and uncollected result in one transaction, so a kill loses and doubles none. */
export async function moveOlderJobs({ boss, database }: QueueParts): Promise<void> {
  const found = await database.query("SELECT WHERE to_regclass($1) IS NOT NULL", [OLDER_JOBS]);
  if (found.rowCount === 0) return;

  const { rows } = await database.query<{ id: string; name: string }>(WORTH_MOVING);
  if (rows.length > 0 && (await database.query(OLDER_CONNECTIONS)).rowCount !== 0) {
    throw new Refusal("queue-in-use", `Deskmoot 0.1.0 still works on the queue at ${database.address}.`, {
      hint: "Stop its workers and runners, then repeat the command. The jobs that they leave are taken over.",
    });
  }

  for (const { id, name } of rows) {
    const [, project = "", agent = ""] = name.split("/").map(decodeURIComponent);
    const queue = queueName({ project, agent });
    await boss.ensureQueue(queue);

    await database.transaction(async (db) => {
      const [moved] = (await db.executeSql(MOVE, [id, queue])).rows;
      if (moved) await boss.send(queue, {}, { id, db });
      if (moved?.completed) await boss.complete(queue, id, null, { includeQueued: true, db });
    });
  }
}
