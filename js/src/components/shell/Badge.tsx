import { useLayoutEffect, useRef } from "preact/hooks";
import { useChat } from "../../state/chat";

/** Batches that come closer than this are enough to turn a spinner smoothly. */
const FLOWING_MS = 60;

/** A persona's status. A running animation adds a fifth to a streaming reply's cost, so the batches then turn it. */
export function Badge({ status }: { status: string }) {
  const { batches } = useChat();
  const element = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (status !== "working") return;
    let spins: Animation[] | undefined; // none for those who ask for less motion
    let last = 0;
    let timer: ReturnType<typeof setTimeout>;
    const unsubscribe = batches.subscribe(() => {
      const now = performance.now();
      const gap = now - last;
      last = now;
      if (gap > FLOWING_MS) return;
      spins ??= element.current?.getAnimations();
      const spin = spins?.[0];
      if (!spin) return;
      spin.pause();
      spin.currentTime = Number(spin.currentTime) + gap;
      clearTimeout(timer);
      timer = setTimeout(() => spin.play(), FLOWING_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [status]);
  return <span key={status} ref={element} class="member-state" data-status={status} />;
}
