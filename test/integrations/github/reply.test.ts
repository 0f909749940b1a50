import { expect, test } from "vitest";
import { readHandled } from "../../../src/integrations/github/pulls/watch-history.ts";
import { reply, sendOwedReply } from "../../../src/integrations/github/watch/reply.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

test.each(["before", "after"])("a watch that dies %s GitHub takes its reply posts it once", async (when) => {
  const world = scratch();
  const comments = [];
  const github = { comments: async () => comments, postComment: async (_, body) => comments.push({ body }) };
  const followed = {
    context: { env: world.env, signal: new AbortController().signal },
    desk: new Store(world.desk),
    open: { project: { land: "pr", repository: world.home, worktree_root: world.home } },
    task: { project: "shop", id: "retry" },
    pull: { number: 1 },
    github,
  };
  async function postComment(number, body) {
    if (when === "after") await github.postComment(number, body);
    throw new Error("died");
  }

  const dying = { ...followed, github: { postComment } };
  await expect(reply(dying, { sentence: "It has paused." }, () => ({ causes: ["pause"] }))).rejects.toThrow(
    "died",
  );
  await sendOwedReply(followed);

  expect(comments).toEqual([{ body: expect.stringContaining("It has paused.") }]);
  const { causes, reply: owed } = readHandled(followed.desk, followed.task);
  expect([causes, owed]).toEqual([["pause"], undefined]);
});
