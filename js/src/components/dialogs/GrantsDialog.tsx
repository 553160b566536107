import { wording } from "../../format";
import { useChat } from "../../state/chat";
import { Dialog, useAttempt } from "./Dialog";

export function GrantsDialog() {
  const chat = useChat();
  const [problem, attempt] = useAttempt();
  const grants = chat.state.grants.value;
  const unasked = chat.state.kernel.value === "auto";
  return (
    <Dialog title={wording.always} problem={problem}>
      <p class="dim">
        {unasked
          ? 'This chat was made with kernel="auto", so personas use the kernel without asking.'
          : grants.length
            ? "Personas do these in the kernel without asking."
            : `Nothing yet. What you allow with “${wording.always}” is listed here, to take back.`}
      </p>
      {grants.map(({ id, label }) => (
        <div key={id} class="row">
          <bdi class="grow">{label}</bdi>
          <button
            type="button"
            class="button"
            aria-description={label}
            onClick={() => attempt(chat.request("revoke", { grant: id }))}
          >
            Revoke
          </button>
        </div>
      ))}
    </Dialog>
  );
}
