import { useState } from "preact/hooks";
import type { Thread } from "../../../../desk/mail/thread.ts";
import { ActionForm, useCanAct } from "../parts/action.tsx";

/** A message to everyone else in the thread. It is from the operator, where that takes part. */
export function PostForm({ id, participants }: Pick<Thread, "id" | "participants">) {
  const [chosen, choose] = useState<string>();
  const from = chosen ?? participants.find((address) => address.startsWith("operator@")) ?? participants[0];
  if (!useCanAct()) return null;

  return (
    <div class="card padded">
      <ActionForm
        command="post"
        input={{ thread: id, from }}
        field="body"
        draftKey={`post ${id}`}
        label="A message to the thread"
        submit="Post"
      >
        <label class="row small">
          From
          <select class="select" value={from} onChange={(event) => choose(event.currentTarget.value)}>
            {participants.map((address) => (
              <option key={address}>{address}</option>
            ))}
          </select>
        </label>
      </ActionForm>
    </div>
  );
}
