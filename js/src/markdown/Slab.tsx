import { type ComponentChildren, createContext } from "preact";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { isSelecting } from "./selection";

/** Whether the nearest slab has come near the screen. Costly decoration waits for it. */
export const Seen = createContext(true);

const LINE_HEIGHT = 18.6;
const NEAR = "700px";

export function groupsOf<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

/** Draws the component again in a later task while there is `more`, so that typing gets its turn. */
export function useNextSlice(more: boolean): void {
  const [, again] = useReducer((slices: number, _: null) => slices + 1, 0);
  useLayoutEffect(() => {
    if (!more) return;
    const timer = setTimeout(() => again(null));
    return () => clearTimeout(timer);
  });
}

interface Props {
  /** A guess at its height. */
  lines: number;
  hidden?: boolean;
  /** Laid out wherever it is. */
  kept?: boolean;
  /** Holds the search hit. */
  found?: boolean;
  /** Told ahead of the scrolling. The browser's own skipping looks ahead only of the page's. */
  onNear?(near: boolean): void;
  children: ComponentChildren;
}

/** A stretch of content that the browser does not lay out while it is far from the screen. */
export function Slab({ lines, hidden, kept, found, onNear, children }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState(!("ContentVisibilityAutoStateChangeEvent" in globalThis));
  useLayoutEffect(() => {
    element.current?.addEventListener("contentvisibilityautostatechange", (event) => {
      if (!(event as ContentVisibilityAutoStateChangeEvent).skipped && event.target === element.current) setSeen(true);
    });
  }, []);
  useLayoutEffect(() => {
    if (!onNear) return;
    const slab = element.current as HTMLElement;
    const observer = new IntersectionObserver(
      (changes) => {
        for (const { isIntersecting, boundingClientRect } of changes) {
          // A reader who is selecting, or has left the whole chat out of sight, will want their place back.
          if (isIntersecting || (boundingClientRect.width && !isSelecting(slab))) onNear(isIntersecting);
        }
      },
      { root: slab.closest("[role=log]"), rootMargin: NEAR },
    );
    observer.observe(slab);
    return () => observer.disconnect();
  }, [Boolean(onNear)]);
  // Once it has been laid out, the browser remembers its real height.
  const style = seen ? undefined : `contain-intrinsic-height:auto ${Math.ceil(lines * LINE_HEIGHT)}px`;
  return (
    <div
      class={kept ? "slab kept" : "slab"}
      ref={element}
      style={style}
      hidden={hidden}
      data-found={found || undefined}
    >
      <Seen.Provider value={seen}>{children}</Seen.Provider>
    </div>
  );
}
