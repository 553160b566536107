import { useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Buttons, Dialog, useAttempt } from "./Dialog";

export function DeleteDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  const [deleting, setDeleting] = useState(false);

  async function remove() {
    if (deleting) return; // a second click would delete the conversation that follows
    setDeleting(true);
    await attempt(chat.request("delete", { entry: null }), closeDialog);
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
