import { type ComponentChildren, createContext } from "preact";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

/** Whether the nearest slab has come near the screen. Costly decoration waits for it. */
export const Seen = createContext(true);

const LINE_HEIGHT = 18.6;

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
  children: ComponentChildren;
}

/** A stretch of content that the browser does not lay out while it is far from the screen. */
export function Slab({ lines, hidden, children }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState(!("ContentVisibilityAutoStateChangeEvent" in globalThis));
  useLayoutEffect(() => {
    element.current?.addEventListener("contentvisibilityautostatechange", (event) => {
      if (!(event as ContentVisibilityAutoStateChangeEvent).skipped && event.target === element.current) setSeen(true);
    });
  }, []);
  // Once it has been laid out, the browser remembers its real height.
  const style = seen ? undefined : `contain-intrinsic-height:auto ${Math.ceil(lines * LINE_HEIGHT)}px`;
  return (
    <div class="slab" ref={element} style={style} hidden={hidden}>
      <Seen.Provider value={seen}>{children}</Seen.Provider>
    </div>
  );
}
