import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { dotted } from "../format";
import { composing } from "../hosts/keys";
import { useView } from "../state/view";
import type { Chip } from "../wire";
import { Decide } from "./Decide";
import "./editor.css";

interface Props {
  label: string;
  text: string;
  attachments: Chip[];
  action: string;
  /** `kept` has the positions of the attachments that are still shown. Resolves to whether it was done. */
  onSave(text: string, kept: number[]): Promise<boolean>;
  onCancel(): void;
  /** A remark, beside the buttons. */
  children?: ComponentChildren;
}

function names(text: string, variable: string): boolean {
  return text.match(/#[\p{L}\p{N}_]+/gu)?.includes(`#${variable}`) ?? false;
}

/** Changes a message in place, with the keys of the input. What it shows is what goes. */
export function Editor({ label, text, attachments, action, onSave, onCancel, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(text);
  const [removed, setRemoved] = useState<number[]>([]);
  const [saving, setSaving] = useState(false);
  // A variable goes with its #name.
  const unnamed = ({ kind, label }: Chip) => kind === "variable" && names(text, label) && !names(draft, label);
  const kept = [...attachments.entries()].filter(([position, chip]) => !removed.includes(position) && !unnamed(chip));
  const unready = saving || !(kept.length || draft.trim());
  useLayoutEffect(() => {
    field.current?.focus({ preventScroll: true });
    field.current?.setSelectionRange(text.length, text.length);
  }, []);

  // Someone else may replace or drop the message meanwhile. What was typed then goes to the input.
  const input = useView().draft;
  const now = useRef({ unsent: "", closed: false }).current;
  now.unsent = saving || draft === text ? "" : draft;
  const rescue = (text: string) => text && input.putBack({ text, attachments: [] });
  useLayoutEffect(
    () => () => {
      now.closed = true;
      rescue(now.unsent);
    },
    [],
  );

  function cancel() {
    setDraft(text);
    now.unsent = "";
    onCancel();
  }

  async function save() {
    if (unready) return;
    setSaving(true);
    const positions = kept.map(([position]) => position);
    if (await onSave(draft, positions)) return;
    if (now.closed) rescue(draft);
    setSaving(false);
  }

  function remove(position: number) {
    setRemoved([...removed, position]);
    field.current?.focus({ preventScroll: true });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    if (event.key === "Escape") cancel();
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
      <ul class="draft-chips" aria-label="Attached">
        {kept.map(([position, { kind, label, summary, needs }]) => (
          <li key={position} class="tag">
            <bdi class="clip">{dotted(label, summary, kind === "variable" && needs !== "schema" && "with values")}</bdi>
            <Decide class="icon-button" label={`Remove ${label}`} onClick={() => remove(position)}>
              <X />
            </Decide>
          </li>
        ))}
      </ul>
      {children}
      <button type="button" class="button" onClick={cancel}>
        Cancel
      </button>
      <button type="button" class="button primary" aria-disabled={unready} onClick={save}>
        {action}
      </button>
    </form>
  );
}
