import { dump } from "js-yaml";
import * as code from "./sources.ts";
import { implemented, judged, stage } from "./stage.ts";

const RELEASE = "shop/release-42";
const CHECK = "--check 'node test.js'";

/** Fills the world's Desk by real runs in three repositories, and gives what each of them printed. */
export async function makeBusyDesk(world) {
  const act = stage(world);
  const shop = world.repository(code.SHOP, { name: "shop" });
  const api = world.repository(code.API, { name: "api" });
  const site = world.repository(code.SITE, { name: "site" });

  const merged = await mergedRun(act, shop);
  const parts = await Promise.all([
    shopRuns(act, shop),
    apiRuns(act, api),
    stagedWorkflow(act, site, world),
    seatsAndMail(act),
  ]);
  return Object.assign({ merged, label: RELEASE }, ...parts, await journal(act, shop));
}

function mergedRun(act, repo) {
  const turns = [
    implemented(
      "The loop stopped one attempt early. It now also rethrows the last error.",
      code.RETRY_FIXED,
      0.31,
    ),
    judged("approved", "The bound is right, and callers now see the real error."),
  ];
  return act(`run 'Make retry() use all its attempts' ${CHECK} --merge --workflow ${RELEASE}`, {
    repo,
    turns,
  });
}

const COUPON_FINDINGS = [
  {
    title: "A coupon larger than the cart makes the total negative",
    severity: "high",
    file: "src/cart.js",
    line: 9,
  },
  { title: "Expired coupons are still accepted", severity: "medium", file: "src/cart.js", line: 8 },
];

async function shopRuns(act, repo) {
  const criteria =
    "--done-when 'A coupon lowers the total before tax' --done-when 'The total is never negative'";
  const ready = await act(
    `run 'Apply coupons to the cart total' ${CHECK} ${criteria} --workflow ${RELEASE}`,
    {
      repo,
      turns: [
        implemented("Added `discounted()` and applied it before tax.", code.COUPONS_BROKEN, 0.64),
        implemented(
          "A cart without a coupon threw. Fixed, and documented coupons.",
          code.COUPONS_NAIVE,
          0.22,
        ),
        judged(
          "changes_requested",
          "The usual case works, but two edge cases lose money.",
          COUPON_FINDINGS,
          0.18,
        ),
        implemented("The total stops at zero, and expired coupons are ignored.", code.COUPONS_FIXED, 0.27),
        judged("approved", "Both findings are fixed, and the criteria hold."),
      ],
    },
  );

  const question = "Should refunds go to the original card, or to store credit? The two need different APIs.";
  const paused = await act(`run 'Refund cancelled orders automatically' ${CHECK} --workflow ${RELEASE}`, {
    repo,
    exit: 3,
    turns: [{ says: question, cost: 0.19, result: { decision: "blocked" } }],
  });
  return { ready, paused };
}

const INJECTION = {
  title: "The cursor goes into the SQL unescaped",
  severity: "critical",
  file: "src/orders.js",
  line: 5,
};
const EMPTY_PAGE = {
  title: "An empty page throws on rows.at(-1).id",
  severity: "high",
  file: "src/orders.js",
  line: 6,
};
const NO_BOUND = {
  title: "The page size has no upper bound",
  severity: "medium",
  file: "src/orders.js",
  line: 2,
};

async function apiRuns(act, repo) {
  const flags = `${CHECK} --rounds 1 --workflow api-hardening`;
  const failed = await act(`run 'Read the rate limit from the environment' ${flags}`, {
    repo,
    exit: 1,
    turns: [implemented("The limit now comes from `RATE_LIMIT`.", code.LIMIT_BROKEN, 0.28)],
  });

  const returned = await act(`run 'Page the orders endpoint by cursor' ${flags}`, {
    repo,
    exit: 1,
    turns: [
      implemented("`listOrders` takes `cursor` and `limit`, and returns the next cursor.", code.PAGING, 0.47),
      judged("changes_requested", "Paging works, but the query is open to injection.", [
        INJECTION,
        EMPTY_PAGE,
      ]),
    ],
  });

  const lens = (hears, finding) => ({
    hears,
    ...judged("changes_requested", `${finding.title}.`, [finding], 0.21),
  });
  const panelFlags = `--recipe review-panel --branch ${returned.branch} --workflow api-hardening`;
  const panel = await act(`orchestrate claude 'Review the paging change' ${panelFlags}`, {
    repo,
    exit: 1,
    turns: [
      { says: "Three reviewers will read the change side by side.", cost: 0.08 },
      lens("", INJECTION),
      lens("", NO_BOUND),
      lens("", EMPTY_PAGE),
      judged(
        "changes_requested",
        "Do not ship yet: bind the cursor, cap the page size and handle an empty page.",
      ),
    ],
  });
  return { failed, returned, panel };
}

const SEARCH_WORKFLOW = {
  name: "site-search",
  description: "Rank the results of the documentation's search, and announce it.",
  stages: [
    { name: "plan", agent: "claude", title: "Plan how to rank search results" },
    { name: "implement", agent: "claude", title: "Implement the ranking", from: "plan", type: "code" },
    { name: "announce", agent: "sonnet", title: "Draft the announcement", from: "plan" },
    { name: "test", run: "node test.js", from: "implement" },
    { name: "review", agent: "codex", title: "Review the ranking", from: ["implement", "test"] },
    { name: "publish", run: "echo Published", from: ["review", "announce"], approve: true },
  ],
};

async function stagedWorkflow(act, repo, world) {
  world.write({ "site-search.yaml": dump(SEARCH_WORKFLOW) });
  const staged = await act("workflow run ../site-search.yaml", {
    repo,
    exit: 3,
    turns: [
      {
        says: "## Plan\n\n1. Score a page by **title** first, then by count.\n2. Sort by score.",
        cost: 0.16,
      },
      { hears: "Implement the ranking", ...implemented("Results are sorted by score.", code.RANKING, 0.52) },
      { hears: "Draft the announcement", says: "Search now puts the best page first.", cost: 0.04 },
      judged("approved", "The ranking follows the plan."),
    ],
  });

  await act("board add 'Translate the checkout guide' --priority 2 --workflow site-search", { repo });
  return { staged };
}

async function seatsAndMail(act) {
  const [main, driver] = ["main@shop", "driver.checkout@shop"];
  const add = (id, title, criterion, flags = "") =>
    act(`task add shop ${id} --title '${title}' --done-when '${criterion}' --coordinator ${main} ${flags}`);

  await act("spawn shop driver checkout --purpose 'Owns checkout and payment providers'");
  await add(
    "apple-pay",
    "Accept Apple Pay at checkout",
    "A sandbox payment succeeds",
    `--assignee ${driver}`,
  );
  await add("saved-cards", "Let customers save a card", "A saved card can pay", "--depends-on apple-pay");
  await add("vat-invoices", "Send VAT invoices by email", "Each paid order gets one invoice");
  await act(`task start shop apple-pay --by ${driver}`);
  await act(`task block shop apple-pay --by ${driver} --reason 'The merchant certificate has expired'`);
  await act(
    `checkpoint ${driver} --status blocked --summary 'The payment sheet opens; validation fails.' ` +
      "--next 'Install the new certificate, then repeat the sandbox payment.'",
  );

  const { id: thread } = await act(
    `thread start --with ${main},${driver},operator@desk --subject 'Apple Pay certificate' --task shop/apple-pay`,
  );
  const ask = (from, to, body) =>
    act(`post ${thread} --from ${from} --to ${to} --expects-result --body '${body}'`);
  const { id: asked } = await ask(main, driver, "What stops the sandbox payment?");
  await act(
    `result ${thread} ${asked} --from ${driver} --body 'Validation answers **400**: the certificate expired.'`,
  );
  await ask(main, "operator@desk", "Can you renew the merchant certificate? Only the account holder may.");

  return { thread, seat: driver, blocked: { project: "shop", task: "apple-pay" } };
}

async function journal(act, repo) {
  const note = (text, flags) => act(`workflow note ${RELEASE} '${text}' ${flags}`, { repo });
  const handoff = "--pane release --session 7c9e6679-7425-40de-944b-e07fc1f90ae7 --workdir /srv/shop";

  await act(`workflow describe ${RELEASE} 'Coupons, refunds and the retry fix for release 42.'`);
  await note(
    "The retry fix is merged. Coupons took three rounds and are ready to land.",
    `--author claude ${handoff}`,
  );
  await note("Canary is at 5% with no new errors. Refunds wait for a decision.", "--author operator");

  const running = await act(`job open --agent codex --title 'Watch the canary' --workflow ${RELEASE}`, {
    repo,
  });
  return { running };
}
