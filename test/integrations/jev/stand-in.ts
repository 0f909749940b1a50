import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * TypeSafe's `POST /v1/systemone` on loopback, written from the SDK's types. It puts its address and key in
 * `world.env`, and ends with the test.
 *
 * - `answer({ model: "small", classification: ["LOCAL", 0.6] })` sets labels by question; the confidence
 *   defaults to 0.9. A question without one gets its first label.
 * - `fail(how)` spoils the next request: `{ status, headers?, body? }`, "hang", "stall" (within the body) or "drop".
 * - `requests` holds every body received, whatever its key.
 */
export async function standInJev(world, { key = "ts-marker-5d1c9e7b" } = {}) {
  const requests = [];
  const failures = [];
  const scripted = {};

  const server = createServer(async (request, response) => {
    const reply = (status, body, headers = {}) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    };
    const body = await json(request).catch(() => undefined);
    requests.push(body);

    // Errors quote the credential, as a careless server might.
    const { authorization } = request.headers;
    if (request.method !== "POST" || request.url !== "/v1/systemone")
      return reply(404, { detail: "Not Found" });
    if (authorization !== `Bearer ${key}`) return reply(401, { error: { message: `Bad ${authorization}` } });
    if (!isRequest(body)) return reply(422, { detail: [{ loc: ["body", "questions"], msg: "invalid" }] });

    if (isTooLong(body)) return reply(400, { detail: { error_type: "max_tokens_exceeded" } });

    const failure = failures.shift();
    if (failure === "hang") return;
    if (failure === "stall") return response.writeHead(200).write('{"model":');
    if (failure === "drop") return request.socket.destroy();
    if (failure) return reply(failure.status, failure.body ?? { error: authorization }, failure.headers);

    const answers = Object.entries(body.questions).map(([name, asked]) => [
      name,
      answerTo(asked, scripted[name]),
    ]);
    const usage = { input_tokens: 100, output_tokens: answers.length };
    reply(200, { model: "jev-stand-in", answers: Object.fromEntries(answers), usage });
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const env = { TYPESAFE_BASE_URL: `http://127.0.0.1:${server.address().port}`, TYPESAFE_API_KEY: key };
  Object.assign(world.env, env);
  return {
    key,
    env,
    requests,
    answer: (labels) => void Object.assign(scripted, labels),
    fail: (how) => void failures.push(how),
  };
}

function isRequest(body) {
  const questions = Object.values(body?.questions ?? {});
  const isChoice = ({ type, criteria }) => type === "choice" && Object.keys(criteria ?? {}).length > 0;
  return (
    typeof body?.model === "string" && "state" in body && questions.length > 0 && questions.every(isChoice)
  );
}

/** The limits are 32k tokens for the state and the longest question, and 64k in all. Here a token is a byte. */
function isTooLong({ state, questions }) {
  const size = (value) => Buffer.byteLength(JSON.stringify(value));
  const longest = Math.max(...Object.values(questions).map(size));
  return size(state) + longest > 32_000 || size(state) + size(questions) > 64_000;
}

function answerTo({ criteria }, scripted) {
  const labels = Object.keys(criteria);
  const [choice, confidence = 0.9] = [scripted ?? labels[0]].flat();
  const rest = (1 - confidence) / Math.max(1, labels.length - 1);
  const probabilities = labels.map((label) => [label, label === choice ? confidence : rest]);
  return { type: "choice", choice, confidence, probabilities: Object.fromEntries(probabilities) };
}
