import { useComputed } from "@preact/signals";
import { X } from "lucide-preact";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { IconButton } from "../IconButton";
import { CellLink } from "../notebook/CellLink";
import { revealHidden } from "../transcript/terminal";

/** Points the agent to the notebook's active cell, and offers to attach what that holds. */
export function ActiveChip() {
  const { takesValues } = useChat();
  const { draft, active } = useView();
  const line = useComputed(() => revealHidden(active.line.value));
  const offer = useComputed(() => (active.selection.value ? "Add selection" : "Add source and output"));
  if (!active.shown.value) return null;
  return (
    <fieldset class="draft-chips active-cell" aria-label="Active cell">
      <div class="tag">
        <span title="Only this cell's number and id are sent">Points to</span>
        <bdi class="clip">
          <CellLink id={active.id.value as string}>{line}</CellLink>
        </bdi>
        <IconButton
          icon={X}
          label="Leave out the active cell"
          onClick={() => {
            active.leftOut.value = true;
            draft.focus();
          }}
        />
      </div>
      {takesValues.value && (
        <button
          type="button"
          class="link"
          onClick={({ detail }) => {
            if (detail < 2) active.add();
            draft.focus();
          }}
        >
          {offer}
        </button>
      )}
    </fieldset>
  );
}
