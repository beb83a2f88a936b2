import { useState } from "react";
import { CommentOnTaskDocument } from "#operations";
import { act } from "../api/act";
import { ActionButton } from "../ui/ActionButton";

export function CommentForm({ taskId }: { taskId: string }) {
  const [text, setText] = useState("");
  async function send() {
    await act(CommentOnTaskDocument, { id: taskId, text });
    setText((typed) => (typed === text ? "" : typed));
  }
  return (
    <div className="comment-form">
      <textarea
        aria-label="Comment"
        placeholder="Add a comment"
        rows={1}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <ActionButton run={send} disabled={!text.trim()}>
        Comment
      </ActionButton>
    </div>
  );
}
