// A Desk in the three spellings of atdd-flow: one line, folded flow style, and block style.
export const OLD_THREAD = "T-mk2x9q1c-0a1b2c3d";
export const OLD_REQUEST = "M-mk2x9zz0-4e5f6a7b";

const oneLineTask = (title, status, more = "") =>
  `{schema: atdd-workflow/task/v1,title: ${title},status: ${status},coordinator: main@shop,done_when: [{text: It works}]${more}}`;

export const OLDER_DESK = {
  "desk.yaml":
    "{schema: atdd-workflow/desk/v1,desk: office,application: herdr,executables: {pi: sh},aliases: {boss@shop: main@shop},fallback_model: small}",
  "models.yaml": "{schema: atdd-workflow/models/v1,models: [{id: pi,executable: pi}]}",
  "AGENTS.md": "Read your seat first.\n",
  "work/shop/project.yaml": `schema: atdd-workflow/project/v1
project: shop
vcs: git
scopes: [checkout]
groups:
  crew@shop:
    role: driver
`,
  "work/shop/seats/main/seat.yaml":
    "{schema: atdd-workflow/seat/v2,address: main@shop,role: main,project: shop,worktree: /nowhere/shop,branch: main}",
  "work/shop/seats/driver.cart/seat.yaml": `{
  schema: atdd-workflow/seat/v2,
  address: driver.cart@shop,
  role: driver,
  project: shop,
  worktree: /nowhere/cart,
  branch: delivery/cart,
  badge: blue,
  runtime:
    {
      application: herdr,
      addresses: {herdr: w3:p2},
      attached_at: 2026-01-05T08:00:00.120Z,
      pi_session: 5d1f
    }
}
`,
  "work/shop/seats/driver.gone/checkpoint.yaml": "{summary: A folder without its seat}",
  "work/shop/tasks/first-try.yaml": oneLineTask(
    "Send gift cards by post",
    "superseded",
    ",disposition: replaced",
  ),
  "work/shop/tasks/by-fax.yaml": oneLineTask("Send gift cards by fax", "rejected"),
  "work/shop/tasks/.by-fax.yaml.0b9d6c1e-7c55-4a0e-9d52-3f1a2b4c5d6e.tmp": "{schema: atdd",
  "work/shop/tasks/gift-cards.yaml": `{
  schema: atdd-workflow/task/v1,
  title: Sell gift cards,
  status: todo,
  coordinator: main@shop,
  assignee: driver.cart@shop,
  depends_on: [first-try, by-fax],
  body: "A card holds any amount up to the limit that the shop sets, and it never
    runs out.

    Send it by mail.",
  phase: no,
  handoff: {at: 2026-01-05T09:30:00.000Z, notes: [one, two]},
  done_when: [{text: A card can be bought, weight: 3}]
}
`,
  "work/shop/tasks/wrapping.yaml": `schema: atdd-workflow/task/v1
title: Offer wrapping
status: todo
coordinator: main@shop
deferred: true
body: |
  Two papers:
  plain and striped.
done_when:
  - text: Paper can be chosen
`,
  [`threads/${OLD_THREAD}/thread.yaml`]: `{schema: atdd-workflow/thread/v1,id: ${OLD_THREAD},participants: [main@shop,driver.cart@shop],subject: Gift cards,state: open,pinned: true}`,
  [`threads/${OLD_THREAD}/${OLD_REQUEST}.yaml`]: `{schema: atdd-workflow/message/v1,id: ${OLD_REQUEST},from: main@shop,to: all,kind: message,expects_result: true,created_at: 2026-01-05T09:00:00.000Z,body: "Take the cards.\\nSay when."}`,
  // Later in time, though earlier by name.
  [`threads/${OLD_THREAD}/M-20260105T091000Z-receipt_00c0ffee.yaml`]: `schema: atdd-workflow/message/v1
id: M-20260105T091000Z-receipt_00c0ffee
from: driver.cart@shop
to:
  - main@shop
kind: receipt
in_reply_to: ${OLD_REQUEST}
created_at: 2026-01-05T09:10:00.000Z
body: Seen.
`,
};
