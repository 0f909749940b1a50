import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const uuid = (digit) => `${digit.repeat(8)}-0000-4000-8000-${digit.repeat(12)}`;

export const TEAM = uuid("a");
export const PROJECT = uuid("b");
export const STATES = { todo: uuid("1"), in_progress: uuid("2"), review: uuid("3"), done: uuid("4") };
export const PILOT = "owner-approved-pilot";

const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

/** `type` is one of the words that the SDK turns into its error classes. */
export function linearError(type, message, { status = 400, headers = {} } = {}) {
  return { status, headers, body: { errors: [{ message, extensions: { type } }] } };
}

function matches(value, filter) {
  return Object.entries(filter).every(([name, wanted]) => {
    if (name === "eq") return value === wanted;
    if (name === "contains") return value?.includes(wanted);
    return matches(value?.[name], wanted);
  });
}

/**
 * Linear's GraphQL API on loopback, as far as the mirror uses it. It adds LINEAR_API_URL and LINEAR_API_KEY to
 * the world's environment, and writes a config that allows all of the project `shop`.
 */
export async function standInLinear(world, { key = "lin_api_madeUpForTests0123456789" } = {}) {
  const faults = [];
  const linear = {
    key,
    url: "",
    config: `${world.root}/linear.yaml`,
    /** The flags of a live projection. */
    apply: `--config ${world.root}/linear.yaml --apply --authorization ${PILOT}`,
    issues: [],
    comments: [],
    requests: [],
    pageSize: 50,

    /** `fault(act)` takes the next such call. It gives the reply, or "drop" to close the connection. */
    once: (call, fault) => void faults.push({ call, fault }),
  };

  function page(all, { filter, after }, query) {
    const archivedToo = query.includes("includeArchived: true");
    const found = all.filter((each) => matches(each, filter) && (archivedToo || !each.archivedAt));
    const start = found.findIndex(({ id }) => id === after) + 1;
    const nodes = found.slice(start, start + linear.pageSize);
    return {
      nodes,
      pageInfo: { hasNextPage: start + nodes.length < found.length, endCursor: nodes.at(-1)?.id },
    };
  }

  function insert(all, object) {
    if (!UUID_V4.test(object.id)) throw new Error("id must be a UUID");
    if (all.some(({ id }) => id === object.id)) throw new Error("An entity with this id already exists");
    all.push(object);
    return { success: true };
  }

  function issueWith(id) {
    const issue = linear.issues.find((each) => each.id === id);
    if (!issue) throw new Error("Entity not found: Issue");
    return issue;
  }

  const calls = {
    issues: (variables, query) => page(linear.issues, variables, query),
    comments: (variables, query) => page(linear.comments, variables, query),
    issueCreate({ input: { teamId, projectId, ...fields } }) {
      if (teamId !== TEAM) throw new Error("Entity not found: Team");
      return insert(linear.issues, { ...fields, team: { id: teamId }, project: { id: projectId } });
    },
    issueUpdate({ id, input }) {
      Object.assign(issueWith(id), input);
      return { success: true };
    },
    commentCreate: ({ input: { issueId, ...fields } }) =>
      insert(linear.comments, { ...fields, issue: { id: issueWith(issueId).id } }),
  };

  const server = createServer(async (request, response) => {
    const { query, variables } = await json(request);
    const call = /\{\s*(\w+)/.exec(query)[1];
    linear.requests.push({ call, variables, authorization: request.headers.authorization });

    function act() {
      if (request.headers.authorization !== key) {
        return linearError("authentication error", "Authentication required", { status: 401 });
      }
      try {
        return { status: 200, body: { data: { [call]: calls[call](variables, query) } } };
      } catch (error) {
        return linearError("invalid input", error.message, { status: 200 });
      }
    }

    const due = faults.findIndex((each) => each.call === call);
    const reply = due < 0 ? act() : await faults.splice(due, 1)[0].fault(act);
    if (reply === "drop") return void response.destroy();

    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(reply.body ?? {}));
  });

  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  linear.url = `http://127.0.0.1:${server.address().port}/graphql`;
  Object.assign(world.env, { LINEAR_API_URL: linear.url, LINEAR_API_KEY: key });
  world.write({
    "linear.yaml": `schema: atdd-flow/linear-mirror-config/v1
pilot: ${PILOT}
routing:
  team_id: ${TEAM}
  project_id: ${PROJECT}
  states: ${JSON.stringify(STATES)}
allow:
  projects: [shop]
  fields: [title, status, body, comment]
`,
  });
  return linear;
}
