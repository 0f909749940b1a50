// The code in the repositories of the busy Desk, and what its agents make of it.

const test = (module, body) => `const assert = require("node:assert");
const subject = require("./src/${module}.js");

${body}
`;

const retry = (bound, ending) => `/** Calls \`action\` until it succeeds, at most \`attempts\` times. */
exports.retry = function retry(action, attempts = 3) {
  let lastError;

  for (let attempt = 1; attempt ${bound} attempts; attempt++) {
    try {
      return action(attempt);
    } catch (error) {
      lastError = error;
    }
  }
  ${ending}
};
`;

const cart = (discount) => `const TAX_RATE = 0.2;

function subtotal(items) {
  return items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
}

${discount}
`;

export const SHOP = {
  "README.md": "# Shop\n\nCarts, checkout and payments.\n",
  "src/retry.js": retry("<", 'throw new Error("Gave up");'),
  "src/cart.js": cart(`exports.total = function total(items) {
  return Math.round(subtotal(items) * (1 + TAX_RATE));
};`),
  "test.js": test(
    "cart",
    'assert.equal(subject.total([{ cents: 500, quantity: 2 }]), 1200);\nconsole.log("ok - adds tax");',
  ),
};

export const RETRY_FIXED = { "src/retry.js": retry("<=", "throw lastError;") };

const coupons = (reduction) =>
  cart(`function discounted(cents, coupon) {
  if (!coupon) return cents;
  ${reduction}
}

exports.total = function total(items, coupon) {
  return Math.round(discounted(subtotal(items), coupon) * (1 + TAX_RATE));
};`);

export const COUPONS_BROKEN = {
  "src/cart.js": coupons("").replace("if (!coupon) return cents;", "return cents - coupon.cents;"),
};
export const COUPONS_NAIVE = {
  "src/cart.js": coupons("return cents - coupon.cents;"),
  "docs/coupons.md": "# Coupons\n\nA coupon takes a fixed amount off the cart, before tax.\n",
};
export const COUPONS_FIXED = {
  "src/cart.js": coupons(
    "if (coupon.expiresAt < Date.now()) return cents;\n\n  return Math.max(0, cents - coupon.cents);",
  ),
};

const limiter = (limit) => `const hits = new Map();

exports.allow = function allow(key) {
  const count = (hits.get(key) ?? 0) + 1;
  hits.set(key, count);
  return ${limit};
};
`;

export const API = {
  "README.md": "# API\n\nThe public HTTP API.\n",
  "src/limit.js": limiter("count <= 100"),
  "test.js": test(
    "limit",
    'assert.ok(subject.allow("key-1"), "the first request is allowed");\nconsole.log("ok - allows a request");',
  ),
};

export const LIMIT_BROKEN = { "src/limit.js": limiter("count <= Number(process.env.RATE_LIMIT)") };

export const PAGING = {
  "src/orders.js": `exports.listOrders = function listOrders(db, query) {
  const limit = Number(query.limit ?? 50);
  const after = query.cursor ?? 0;

  const rows = db.all(\`SELECT * FROM orders WHERE id > \${after} LIMIT \${limit}\`);
  return { orders: rows, cursor: rows.at(-1).id };
};
`,
};

export const SITE = {
  "README.md": "# Site\n\nThe public documentation.\n",
  "src/search.js": "exports.search = (pages, word) => pages.filter((page) => page.text.includes(word));\n",
  "test.js": test(
    "search",
    'assert.deepEqual(subject.search([], "cart"), []);\nconsole.log("ok - searches");',
  ),
};

export const RANKING = {
  "src/search.js": `const score = (page, word) => (page.title.includes(word) ? 10 : 0) + page.text.split(word).length - 1;

exports.search = (pages, word) =>
  pages.filter((page) => score(page, word) > 0).sort((a, b) => score(b, word) - score(a, word));
`,
};
