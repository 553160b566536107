import { useComputed } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { dotted } from "../format";
import { composing } from "../hosts/keys";
import type { Target } from "../state/edits";
import { useView } from "../state/view";
import type { Chip } from "../wire";
import { Decide } from "./Decide";
import { park } from "./focus";
import "./editor.css";

interface Props {
  target: Target;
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

export function useIsEdited(target: Target): boolean {
  const { edits } = useView();
  return useComputed(() => target in edits.all.value).value;
}

/** Changes a message in place, with the keys of the input. What it shows is what goes. */
export function Editor({ target, label, text, attachments, action, onSave, onCancel, children }: Props) {
  const { edits } = useView();
  const field = useRef<HTMLTextAreaElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const { text: draft = text, removed = [], saving = false } = edits.all.value[target] ?? {};
  // A variable goes with its #name.
  const unnamed = ({ kind, label }: Chip) => kind === "variable" && names(text, label) && !names(draft, label);
  const kept = [...attachments.entries()].filter(([position, chip]) => !removed.includes(position) && !unnamed(chip));
  const unready = saving || !(kept.length || draft.trim());
  useLayoutEffect(() => {
    if (edits.justOpened !== target) return;
    edits.justOpened = null;
    park(field.current as HTMLElement);
    field.current?.setSelectionRange(draft.length, draft.length);
  }, []);

  function discard() {
    edits.close(target);
    onCancel();
  }

  async function save() {
    if (unready) return;
    edits.change(target, { saving: true });
    const positions = kept.map(([position]) => position);
    if (await onSave(draft, positions)) edits.close(target);
    else if (edits.all.peek()[target]) edits.change(target, { saving: false });
  }

  function remove(position: number) {
    edits.change(target, { removed: [...removed, position] });
    field.current?.focus({ preventScroll: true });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    if (event.key === "Escape" && draft === text) discard();
    else if (event.key === "Escape")
      cancel.current?.focus(); // it takes an Enter more to throw typing away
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
        onInput={({ currentTarget: { value } }) => edits.change(target, { text: value === text ? undefined : value })}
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
      <button ref={cancel} type="button" class="button" onClick={discard}>
        Cancel
      </button>
      <button type="button" class="button primary" aria-disabled={unready} onClick={save}>
        {action}
      </button>
    </form>
  );
}
