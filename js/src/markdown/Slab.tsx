import { type ComponentChildren, createContext } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Whether the nearest slab has come near the screen. Costly decoration waits for it. */
export const Seen = createContext(true);

const LINE_HEIGHT = 18.6;

/** A stretch of content that the browser does not lay out while it is far from the screen. */
export function Slab({ lines, children }: { lines: number; children: ComponentChildren }) {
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
    <div class="slab" ref={element} style={style}>
      <Seen.Provider value={seen}>{children}</Seen.Provider>
    </div>
  );
}
