import { useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Buttons, Dialog, useAttempt } from "./Dialog";

export function DeleteDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  const [deleting, setDeleting] = useState(false);
  const [seen] = useState(chat.state.conversation.peek() || null);

  async function remove() {
    if (deleting) return;
    setDeleting(true);
    await attempt(chat.request("delete", { entry: null, seen }), closeDialog);
    setDeleting(false);
  }

  return (
    <Dialog title="Delete this conversation?" problem={problem}>
      <p>
        It is removed from the notebook, from this computer and, where they allow it, from the agents. This cannot be
        undone.
      </p>
      <Buttons onCancel={closeDialog}>
        <button type="button" class="button danger" aria-disabled={deleting} onClick={remove}>
          Delete
        </button>
      </Buttons>
    </Dialog>
  );
}
