import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Buttons, Dialog, useAttempt } from "./Dialog";

export function DeleteDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  return (
    <Dialog title="Delete this conversation?" problem={problem}>
      <p>
        It is removed from the notebook, from this computer and, where they allow it, from the agents. This cannot be
        undone.
      </p>
      <Buttons onCancel={closeDialog}>
        <button
          type="button"
          class="button danger"
          onClick={({ currentTarget }) => {
            currentTarget.disabled = true; // a second click would delete the conversation that follows
            void attempt(chat.request("delete", { entry: null }), closeDialog);
          }}
        >
          Delete
        </button>
      </Buttons>
    </Dialog>
  );
}
