import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { offerFocus } from "../../hosts/keys";
import { useView } from "../../state/view";
import { IconButton } from "../IconButton";
import { Note } from "../Note";
import "./dialogs.css";

interface Props {
  title: string;
  wide?: boolean;
  problem?: string | null;
  children: ComponentChildren;
}

/** Covers the chat alone, so the notebook stays usable. The element marked `data-first` gets the focus. */
export function Dialog({ title, wide, problem, children }: Props) {
  const { closeDialog } = useView();
  const sheet = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = sheet.current as HTMLElement;
    const opener = (element.getRootNode() as ShadowRoot).activeElement as HTMLElement | null;
    (element.querySelector<HTMLElement>("[data-first]") ?? element).focus({ preventScroll: true });
    // Once the chat behind is no longer inert.
    return () => queueMicrotask(() => offerFocus(opener));
  }, []);
  return (
    // biome-ignore lint/a11y: Esc and the Close button do the same
    <div
      class="scrim"
      onClick={(event) => event.target === event.currentTarget && event.detail < 2 && !wide && closeDialog()}
    >
      <div ref={sheet} class="sheet" role="dialog" aria-label={title} tabIndex={-1} data-wide={wide}>
        <div class="row sheet-title">
          <h2 class="grow" dir="auto">
            {title}
          </h2>
          <IconButton icon={X} label="Close" onClick={closeDialog} />
        </div>
        {problem && <Note level="error">{problem}</Note>}
        <div class="sheet-body" tabIndex={wide ? 0 : undefined}>
          {children}
        </div>
      </div>
    </div>
  );
}

/** For work whose refusal belongs in the dialog that asked for it. */
export function useAttempt() {
  const [problem, setProblem] = useState<string | null>(null);
  async function attempt<T>(work: Promise<T>, then: (result: T) => void = () => {}): Promise<void> {
    setProblem(null);
    await work.then(then, (error: Error) => setProblem(error.message));
  }
  return [problem, attempt] as const;
}

export function Buttons({ onCancel, children }: { onCancel?(): void; children: ComponentChildren }) {
  return (
    <div class="sheet-buttons">
      {onCancel && (
        <button type="button" class="button" onClick={onCancel}>
          Cancel
        </button>
      )}
      {children}
    </div>
  );
}
