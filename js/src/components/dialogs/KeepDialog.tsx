import { useState } from "preact/hooks";
import { count } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Kept } from "../../wire";
import { Outcome } from "../changes/Keeping";
import { Names } from "../changes/Names";
import { Buttons, Dialog, useAttempt } from "./Dialog";

const SHOWN = 12;

export function KeepDialog() {
  const chat = useChat();
  const { closeDialog } = useView();
  const [problem, attempt] = useAttempt();
  const [kept, setKept] = useState<Kept | null>(null);
  const names = Object.values(chat.state.loose.value).flat();
  const show = (now: Kept) => setKept((before) => before ?? now); // a second click finds nothing left
  return (
    <Dialog title="Keep all as cells" problem={problem}>
      {kept ? (
        <Outcome kept={kept} />
      ) : (
        <p>
          No cell makes <Names names={names.slice(0, SHOWN)} />
          {names.length > SHOWN && ` and ${count(names.length - SHOWN)} more`}. This adds the steps that did, so that
          the notebook runs from the top.
        </p>
      )}
      <Buttons onCancel={kept ? undefined : closeDialog}>
        <button
          type="button"
          class="button primary"
          data-first
          onClick={({ detail }) =>
            detail < 2 && (kept ? closeDialog() : attempt(chat.request("keep_as_cell", { names: null }), show))
          }
        >
          {kept ? "Done" : "Keep all"}
        </button>
      </Buttons>
    </Dialog>
  );
}
