import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

const CONFIRM_MS = 1500;

interface Props {
  /** Resolves to whether it was done. */
  run(): Promise<boolean>;
  /** Shown for a moment afterwards. */
  done?: string;
  label?: string;
  children: ComponentChildren;
}

/** A quiet button that cannot be set off twice by a double click. */
export function Action({ run, done, label, children }: Props) {
  const [phase, setPhase] = useState<"ready" | "running" | "done">("ready");
  useEffect(() => {
    if (phase !== "done") return;
    const timer = setTimeout(() => setPhase("ready"), CONFIRM_MS);
    return () => clearTimeout(timer);
  }, [phase]);
  const click = async ({ detail: clicks }: MouseEvent) => {
    if (phase !== "ready" || clicks > 1) return; // the first click may have put this button in another's place
    setPhase("running");
    setPhase((await run()) ? "done" : "ready");
  };
  const confirming = phase === "done" && done;
  return (
    <button
      type="button"
      class="action"
      aria-label={label}
      aria-disabled={phase !== "ready" && !confirming}
      onClick={click}
    >
      {confirming || children}
    </button>
  );
}

/** Unlike `navigator.clipboard`, this also works on a server without HTTPS and in a host's frame. */
export function copy(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("copy", fill, true);
  const copied = document.execCommand("copy");
  window.removeEventListener("copy", fill, true);
  return copied;
}

export function Copy({ text, label }: { text(): string; label: string }) {
  return (
    <Action run={async () => copy(text())} done="Copied" label={label}>
      Copy
    </Action>
  );
}
