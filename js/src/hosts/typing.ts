/** Finds the gaps in a person's typing, for work that would hold a keystroke up. */

const PAUSE_MS = 250;

let lastKey = Number.NEGATIVE_INFINITY;
const waiting = new Set<() => void>();

export function keyPressed(): void {
  lastKey = performance.now();
  for (const go of waiting) requestAnimationFrame(() => setTimeout(go));
}

/** At once if nobody is typing. Otherwise just after the next key is painted, or when the typing has paused. */
export async function gapInTyping(): Promise<void> {
  const wait = lastKey + PAUSE_MS - performance.now();
  if (wait <= 0) return;
  await new Promise<void>((resolve) => {
    const go = () => {
      waiting.delete(go);
      resolve();
    };
    waiting.add(go);
    setTimeout(go, wait);
  });
}
