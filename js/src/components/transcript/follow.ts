const SLACK = 8;
/** Heights are guesses until they have been laid out, so the end is sought over several frames. */
const SETTLING_FRAMES = 4;

/** Keeps a box scrolled to its end as it fills, except while the reader is further up. Returns how to stop. */
export function followEnd(box: HTMLElement): () => void {
  let following = true;
  let left = 0; // where it was last put
  let frame = 0;
  const atEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < SLACK;
  function seek(frames = SETTLING_FRAMES) {
    cancelAnimationFrame(frame);
    if (box.scrollTop < left - SLACK && !atEnd()) following = false;
    if (!following) return;
    box.scrollTop = box.scrollHeight;
    left = box.scrollTop;
    if (frames) frame = requestAnimationFrame(() => seek(frames - 1));
  }
  box.onscroll = () => {
    if (!atEnd()) return;
    following = true;
    left = box.scrollTop;
  };
  const observer = new MutationObserver(() => seek());
  observer.observe(box, { childList: true, characterData: true, subtree: true });
  seek();
  return () => {
    observer.disconnect();
    cancelAnimationFrame(frame);
  };
}
