import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { composing, offerFocus } from "../../hosts/keys";

interface Props {
  label: string;
  action: string;
  masked: boolean;
  required?: boolean;
  onEnter(text: string): void;
  onArrow?(key: "up" | "down"): void;
  children?: ComponentChildren;
}

/** One line to type. It is not a form, so that browsers do not offer to save it, and it keeps nothing once sent. */
export function Entry({ label, action, masked, required, onEnter, onArrow, children }: Props) {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    // Not from someone who is writing, or the rest of their message would go to the sign-in.
    const input = field.current as HTMLInputElement;
    if (!((input.getRootNode() as ShadowRoot).activeElement as HTMLInputElement | null)?.value) offerFocus(input);
  }, []);

  function enter() {
    const input = field.current;
    if (!input) return;
    if (input.value.trim() || !required) onEnter(input.value);
    input.value = "";
    input.focus();
  }

  return (
    <div class="setup-line">
      <input
        ref={field}
        class="field setup-field"
        {...({ type: masked ? "password" : "text" } as { type: "password" })}
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        spellcheck={false}
        onKeyDown={(event) => {
          if (composing(event)) return;
          if (event.key === "Enter") enter();
          else if (onArrow && /^Arrow(Up|Down)$/.test(event.key)) onArrow(event.key === "ArrowUp" ? "up" : "down");
          else return;
          event.preventDefault();
        }}
      />
      <button type="button" class={required ? "button primary" : "button"} onClick={enter}>
        {action}
      </button>
      {children}
    </div>
  );
}
