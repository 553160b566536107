import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { GLANCE_MS, useView } from "../state/view";

interface Props {
  class?: string;
  type?: "button" | "submit";
  /** For a button that shows only an icon. */
  label?: string;
  disabled?: boolean;
  onClick?(): void;
  children: ComponentChildren;
}

/**
 * A button that answers for what stands beside it. When one card takes another's place, a click that was meant for
 * the first would land on the second. So it takes no click just after it appears, or just after any other decision.
 */
export function Decide({ class: className = "button", type = "button", label, disabled, onClick, children }: Props) {
  const view = useView();
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), GLANCE_MS);
    return () => clearTimeout(timer);
  }, []);
  const early = !seen || view.justDecided.value;

  function click(event: MouseEvent) {
    const clicks = event.detail; // none from the keyboard, whose focus never lands on a new card's buttons
    if (clicks > 1 || (clicks && (!seen || view.justDecided.peek()))) return event.preventDefault();
    view.decided();
    onClick?.();
  }

  return (
    <button
      type={type}
      class={`${className} decide`}
      title={label}
      aria-label={label}
      disabled={disabled}
      aria-disabled={early || undefined}
      onClick={click}
    >
      {children}
    </button>
  );
}
