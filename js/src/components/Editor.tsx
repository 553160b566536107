import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { composing } from "../hosts/keys";
import "./editor.css";

interface Props {
  label: string;
  text: string;
  action: string;
  /** The text may be left empty, as beside an attachment. */
  optional?: boolean;
  onSave(text: string): Promise<unknown>;
  onCancel(): void;
}

/** Changes a message in place, with the keys of the input. */
export function Editor({ label, text, action, optional, onSave, onCancel }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(text);
  const [saving, setSaving] = useState(false);
  const unready = saving || !(optional || draft.trim());
  useLayoutEffect(() => {
    field.current?.focus({ preventScroll: true });
    field.current?.setSelectionRange(text.length, text.length);
  }, []);

  async function save() {
    if (unready) return;
    setSaving(true);
    await onSave(draft);
    setSaving(false);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    if (event.key === "Escape") onCancel();
    else if (event.key === "Enter" && !event.shiftKey && event.target === field.current) void save();
    else return;
    event.preventDefault();
  }

  return (
    <form class="editor" onKeyDown={onKeyDown}>
      <textarea
        ref={field}
        class="field"
        dir="auto"
        aria-label={label}
        value={draft}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      />
      <button type="button" class="button" onClick={onCancel}>
        Cancel
      </button>
      <button type="button" class="button primary" aria-disabled={unready} onClick={save}>
        {action}
      </button>
    </form>
  );
}
