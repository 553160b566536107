/**
 * A click may take its control away, or move the chat, as Undock does. The second half of a double click would then
 * press whatever is there now, such as an entry in History or the host's Delete cell. Returns how to stop.
 */
export function keepDoubleClicks(...places: Node[]): () => void {
  let first: Element | null = null;
  const listening = new AbortController();
  const clicked = (event: MouseEvent) => {
    const path = event.composedPath();
    if (event.detail < 2) {
      const target = path[0] as Element;
      first = places.some((place) => path.includes(place)) ? (target.closest("button") ?? target) : null;
    } else if (first && !path.includes(first)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of ["mousedown", "mouseup", "click", "dblclick"] as const) {
    addEventListener(type, clicked, { capture: true, signal: listening.signal });
  }
  return () => listening.abort();
}
