import { useContext, useId, useLayoutEffect, useRef } from "preact/hooks";
import { ActionError, useAction, useDraft } from "../../parts/action.tsx";
import { Commit } from "../../parts/command.tsx";
import { countOf } from "../../parts/format.tsx";
import { feedbackOf, placeOf, type Review, Reviewing, type Spot, spotKey, written } from "./comments.ts";

/** Under its line. What is typed is kept at once, so there is nothing to save. */
export function CommentBox({ spot }: { spot: Spot }) {
  const review = useContext(Reviewing);
  const box = useRef<HTMLTextAreaElement>(null);
  const comment = review?.comments.find((each) => spotKey(each) === spotKey(spot));
  const row = () => box.current?.closest<HTMLElement>(".diff-line");

  useLayoutEffect(() => {
    if (row()?.contains(document.activeElement)) box.current?.focus();
  }, []);
  if (!review || !comment) return null;

  function leave(keep: boolean): void {
    row()?.focus();
    if (!keep) review?.remove(spot);
  }

  function press({ key, ctrlKey, metaKey, isComposing }: KeyboardEvent): void {
    const isDone = key === "Escape" || (key === "Enter" && (ctrlKey || metaKey));
    if (isDone && !isComposing) leave(box.current?.value.trim() !== "");
  }

  return (
    <div class="line-comment">
      <textarea
        ref={box}
        rows={2}
        dir="auto"
        aria-label={`Your comment on ${placeOf(spot, spot.commit)}`}
        placeholder="What should change here?"
        value={comment.text}
        onInput={(event) => review.write({ ...comment, text: event.currentTarget.value })}
        onKeyDown={press}
      />
      <div class="row small muted">
        <button type="button" class="button" onClick={() => leave(false)}>
          Remove
        </button>
        <a href="#feedback">Not sent yet</a>
      </div>
    </div>
  );
}

interface Props {
  task: string;
  /** The commit on show. */
  commit: string;
  review: Review;
  /** Where the latest version is, if an earlier one is on show. */
  latest?: string;
  onSent(): void;
}

/** Sends all comments to the driver as one round of feedback. */
export function Feedback({ task, commit, review, latest, onSent }: Props) {
  const { send, pending, error } = useAction("run");
  const [summary, setSummary] = useDraft(`review:${task}`);
  const id = useId();
  const comments = written(review.comments);
  const isEmpty = comments.length === 0 && summary.trim() === "";

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isEmpty || latest) return;

    const goal = feedbackOf(summary, comments, commit);
    if ((await send({ task, goal }, { saw: { commit } })) === undefined) return;
    review.markSent(review.comments, commit);
    setSummary("");
    onSent();
  }

  return (
    <form id="feedback" class="card padded stack action-form feedback" tabIndex={-1} onSubmit={submit}>
      <h3>
        Your review of <Commit id={commit} />
      </h3>
      {comments.length === 0 && <p class="muted small">To comment on a line, press the + beside it.</p>}
      {comments.map((comment) => (
        <div key={spotKey(comment)} class="feedback-comment">
          <code class="muted">{placeOf(comment, commit)}</code>
          <button
            type="button"
            class="button"
            aria-label={`Remove the comment on ${placeOf(comment, commit)}`}
            onClick={() => review.remove(comment)}
          >
            Remove
          </button>
          <p dir="auto">{comment.text}</p>
        </div>
      ))}
      <label for={id}>On the change as a whole</label>
      <textarea
        id={id}
        rows={2}
        dir="auto"
        value={summary}
        readOnly={pending}
        onInput={(event) => setSummary(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
      />
      <div class="row">
        {latest ? (
          <a href={latest}>Go to the latest version to send this</a>
        ) : (
          <button type="submit" class="button primary" disabled={isEmpty} aria-disabled={pending}>
            Send {comments.length > 0 ? countOf(comments.length, "comment") : "it"} to the driver
          </button>
        )}
      </div>
      <ActionError error={error} />
    </form>
  );
}
