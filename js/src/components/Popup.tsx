import type { ComponentChildren, HTMLAttributes } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { composing } from "../hosts/keys";
import { type Span, watchSight } from "../hosts/sight";
import "./popup.css";

const GAP = 4;
const MARGIN = 6;

interface Props extends Omit<HTMLAttributes<HTMLDivElement>, "class" | "onClose"> {
  anchor: HTMLElement;
  class?: string;
  onClose(): void;
  children: ComponentChildren;
}

/** Floats by its anchor for as long as it is rendered. It stays inside the chat, whose page may be a tight iframe. */
export function Popup({ anchor, onClose, class: className = "", onKeyDown, ...rest }: Props) {
  const own = useRef<HTMLDivElement>(null);
  const close = useRef(onClose);
  close.current = onClose;
  const inSight = useRef<Span>(undefined);
  const settle = () => place(own.current as HTMLDivElement, anchor, inSight.current);

  useLayoutEffect(() => {
    const popup = own.current as HTMLDivElement;
    popup.showPopover();
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    const leave = (event: Event) => {
      const path = event.composedPath();
      if (!path.includes(popup) && !path.includes(anchor)) close.current();
    };
    const follow = ({ target }: Event) => popup.contains(target as Node) || settle();
    // Scrolls and moves of focus inside a shadow root are not seen from the document.
    for (const root of [document, anchor.getRootNode()]) {
      root.addEventListener("focusin", leave, options);
      root.addEventListener("scroll", follow, options);
    }
    document.addEventListener("pointerdown", leave, options);
    addEventListener("resize", settle, options);
    const stopWatching = watchSight(chatAround(anchor), (span) => {
      inSight.current = span;
      settle();
      revealCurrent(popup);
    });
    return () => {
      listening.abort();
      stopWatching();
    };
  }, [anchor]);

  useLayoutEffect(settle);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the caller gives the role
    <div
      {...rest}
      ref={own}
      popover="manual"
      class={`popup ${className}`}
      onKeyDown={(event) => {
        onKeyDown?.(event);
        if (event.key !== "Escape" || composing(event)) return;
        event.stopPropagation();
        anchor.focus();
        onClose();
      }}
    />
  );
}

/** Scrolls only the list. The host's own frame has to stay where the host put it. */
export function revealCurrent(list: HTMLElement | null): void {
  const options = { block: "nearest", container: "nearest" } as const;
  list?.querySelector("[data-current=true]")?.scrollIntoView(options);
}

function chatAround(anchor: HTMLElement): Element {
  return anchor.closest(".chat") ?? document.body;
}

function place(popup: HTMLElement, anchor: HTMLElement, inSight: Span = { top: 0, bottom: innerHeight }): void {
  const box = chatAround(anchor).getBoundingClientRect();
  const at = anchor.getBoundingClientRect();
  const above = at.top - Math.max(box.top, inSight.top) - GAP - MARGIN;
  const below = Math.min(box.bottom, inSight.bottom) - at.bottom - GAP - MARGIN;
  const { style } = popup;
  style.setProperty("--room", `${box.width - 2 * MARGIN}px`);
  const down = popup.scrollHeight <= below || below >= above;
  style.maxHeight = `${Math.max(80, down ? below : above)}px`;
  style.top = down ? `${at.bottom + GAP}px` : "auto";
  style.bottom = down ? "auto" : `${document.documentElement.clientHeight - at.top + GAP}px`;
  const width = popup.offsetWidth;
  const left = at.left + width > box.right - MARGIN ? at.right - width : at.left;
  style.left = `${Math.max(box.left + MARGIN, Math.min(left, box.right - MARGIN - width))}px`;
}

/** The entry that an arrow key moves to, going round at the ends. Undefined for any other key. */
export function stepped(key: string, index: number, length: number): number | undefined {
  if (key === "ArrowDown") return (index + 1) % length;
  if (key === "ArrowUp") return (Math.max(index, 0) + length - 1) % length;
  return undefined;
}
