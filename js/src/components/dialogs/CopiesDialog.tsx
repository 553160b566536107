import { megabytes } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Buttons, Dialog, useAttempt } from "./Dialog";

export function CopiesDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  return (
    <Dialog title="Clear the backups for Undo?" problem={problem}>
      <p>
        They take up to {megabytes(chat.state.undo_bytes.value)}. Without them, what finished turns did to variables and
        files can no longer be undone, redone or compared. Your variables and files stay as they are.
      </p>
      <Buttons onCancel={closeDialog}>
        <button
          type="button"
          class="button danger"
          onClick={() => attempt(chat.request("free_copies", {}), closeDialog)}
        >
          Clear
        </button>
      </Buttons>
    </Dialog>
  );
}
