import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Popup, stepped } from "./Popup";

export interface MenuItem {
  label: string;
  icon?: ComponentChildren;
  onSelect(): void;
  danger?: boolean;
  disabled?: boolean;
  /** A second, quieter line. */
  detail?: string;
  /** A word at the far end, such as a state. */
  note?: string;
  /** Makes it a checkbox. */
  checked?: boolean;
  /** Draws a line above it. */
  divided?: boolean;
}

interface Props {
  /** The button's accessible name and tooltip. */
  label: string;
  /** The button's content. */
  trigger: ComponentChildren;
  class?: string;
  items: MenuItem[];
  /** Shown above the items. */
  heading?: ComponentChildren;
}

export function Menu({ label, trigger, class: className = "icon-button", items, heading }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        ref={button}
        type="button"
        class={className}
        title={label}
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        onKeyDown={(event) => {
          if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
          event.preventDefault();
          setOpen(true);
        }}
      >
        {trigger}
      </button>
      {open && button.current && (
        <Items anchor={button.current} label={label} items={items} heading={heading} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

type ItemsProps = Pick<Props, "label" | "items" | "heading"> & { anchor: HTMLElement; onClose(): void };

function Items({ anchor, label, items, heading, onClose }: ItemsProps) {
  const list = useRef<HTMLDivElement>(null);
  const enabled = () => [...(list.current?.querySelectorAll<HTMLElement>("button:enabled") ?? [])];
  // After the popup's own effect has shown it.
  useLayoutEffect(() => (enabled()[0] ?? list.current)?.focus({ preventScroll: true }), []);

  function onKeyDown(event: KeyboardEvent) {
    const buttons = enabled();
    const index = buttons.indexOf(event.target as HTMLElement);
    const ends: Record<string, number> = { Home: 0, End: buttons.length - 1 };
    const typed = (button: HTMLElement) => button.ariaLabel?.[0]?.toLowerCase() === event.key;
    const next =
      buttons[stepped(event.key, index, buttons.length) ?? ends[event.key] ?? -1] ??
      (event.ctrlKey || event.metaKey ? undefined : [...buttons.slice(index + 1), ...buttons].find(typed));
    if (next) event.preventDefault();
    next?.focus();
    if (event.key === "Tab") leave();
  }

  function leave() {
    anchor.focus({ preventScroll: true });
    onClose();
  }

  return (
    <Popup anchor={anchor} onClose={onClose} onKeyDown={onKeyDown}>
      {heading && <div class="popup-heading">{heading}</div>}
      <div ref={list} role="menu" aria-label={label} tabIndex={-1}>
        {items.map((item, index) => (
          <button
            key={item.label}
            type="button"
            {...(item.checked === undefined
              ? { role: "menuitem" }
              : { role: "menuitemcheckbox", "aria-checked": item.checked })}
            class={`entry${item.danger ? " danger" : ""}${item.divided && index ? " divided" : ""}`}
            aria-label={item.label}
            aria-description={[item.note, item.detail].filter(Boolean).join(". ") || undefined}
            tabIndex={index ? -1 : 0}
            disabled={item.disabled}
            onPointerMove={({ currentTarget }) => currentTarget.focus({ preventScroll: true })}
            onClick={() => {
              leave();
              item.onSelect();
            }}
          >
            {item.icon}
            <span class="entry-text">
              <bdi>{item.label}</bdi>
              {item.detail && <bdi class="dim">{item.detail}</bdi>}
            </span>
            {item.note && <span class="dim entry-note">{item.note}</span>}
            {item.checked !== undefined && <span class="switch" data-on={item.checked} />}
          </button>
        ))}
      </div>
    </Popup>
  );
}
