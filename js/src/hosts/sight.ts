/** In VS Code and Colab the window is a frame, which may be far taller than the screen and is moved as a whole. */

/** In the window's coordinates. */
export interface Span {
  top: number;
  bottom: number;
}

const STEPS = 100;

/** In a frame, calls `changed` with the part of `element` that the person can see. Returns how to stop. */
export function watchSight(element: Element, changed: (span: Span) => void): () => void {
  if (window.top === window) return () => {};
  const threshold = Array.from({ length: STEPS + 1 }, (_, step) => step / STEPS);
  const observer = new IntersectionObserver(
    (entries) => {
      const latest = entries.at(-1);
      if (latest?.isIntersecting) changed(latest.intersectionRect);
    },
    { threshold },
  );
  observer.observe(element);
  return () => observer.disconnect();
}
