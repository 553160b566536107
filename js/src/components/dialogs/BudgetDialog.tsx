import { useRef } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Buttons, Dialog, useAttempt } from "./Dialog";

export function BudgetDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const field = useRef<HTMLInputElement>(null);
  const [problem, attempt] = useAttempt();
  const save = async () => chat.request("set_budget", { dollars: amount(field.current?.value ?? "") });
  return (
    <Dialog title="Budget" problem={problem}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(save(), closeDialog);
        }}
      >
        <label>
          Dollars for this chat
          <input
            ref={field}
            class="field"
            inputMode="decimal"
            placeholder="No limit"
            defaultValue={`${chat.state.budget.peek() ?? ""}`}
            data-first
          />
        </label>
        <p class="dim">
          The chat warns at 80%. At the budget it stops the turn and sends nothing more. Only costs that are known in
          dollars count.
        </p>
        <Buttons onCancel={closeDialog}>
          <button type="submit" class="button primary">
            Save
          </button>
        </Buttons>
      </form>
    </Dialog>
  );
}

/** Takes "$2.50", "2,50" and "1,000". */
function amount(typed: string): number | null {
  const text = typed.normalize("NFKC").replace(/[$\s]/g, "");
  if (!text) return null;
  const plain = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text) ? text.replaceAll(",", "") : text.replace(",", ".");
  if (/^(\d{1,12}\.?\d*|\.\d+)$/.test(plain)) return Number(plain);
  throw new Error("Give a number of dollars, such as 2.50, or leave it empty for no limit.");
}
