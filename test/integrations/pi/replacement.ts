import { REPLACEMENT_REQUEST, REQUEST_SCHEMA, requestFile } from "../../../src/integrations/pi/records.ts";

export function requestReplacement(store, seat, pi_session) {
  const place = { herdr_session: "forge", pane: "w1:p1" };
  const request = {
    schema: REQUEST_SCHEMA,
    seat,
    task: "takeover",
    handover: { id: "H-1", sha256: "a".repeat(64) },
    authorization: { id: "A-one", hash: "b".repeat(64) },
    source: { ...place, pi_session, pi_session_path: `/sessions/1_${pi_session}.jsonl` },
    target: { ...place, cwd: "/w" },
    created_at: new Date().toISOString(),
  };
  store.create(REPLACEMENT_REQUEST, requestFile(seat), request);
  return request;
}
