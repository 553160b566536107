/**
 * A click may move or shrink the chat, as Undock does. The second half of a double click would then press whatever the
 * host has there, such as Delete cell. Returns how to stop.
 */
export function keepDoubleClicks(...places: Node[]): () => void {
  let beganHere = false;
  const listening = new AbortController();
  const clicked = (event: MouseEvent) => {
    const isHere = places.some((place) => event.composedPath().includes(place));
    if (event.detail < 2) {
      beganHere = isHere;
    } else if (beganHere && !isHere) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of ["mousedown", "mouseup", "click", "dblclick"] as const) {
    addEventListener(type, clicked, { capture: true, signal: listening.signal });
  }
  return () => listening.abort();
}
