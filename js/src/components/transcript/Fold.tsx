import { ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { Sought } from "./found";

interface Props {
  summary: ComponentChildren;
  /** Given if the summary holds a link, which a button cannot. Then the arrow alone is the button, with this name. */
  label?: string;
  /** Until the reader chooses otherwise. */
  open?: boolean;
  /** What a search could find inside. */
  text(): string;
  children: ComponentChildren;
  /** Drawn under it whether it is open or not. */
  below?(open: boolean): ComponentChildren;
}

/** A quiet line that opens. What is inside is drawn only then. */
export function Fold({ summary, label, open: usual = false, text, children, below }: Props) {
  const [chosen, setChosen] = useState<boolean | null>(null);
  const sought = useContext(Sought);
  useLayoutEffect(() => {
    if (sought && text().toLowerCase().includes(sought)) setChosen(true);
  }, [sought]);
  const open = chosen ?? usual;
  const line = { class: "fold dim", "data-unfolds": true, onClick: () => setChosen(!open) };
  const arrow = <ChevronRight size={12} class="chevron" />;
  return (
    <>
      {label ? (
        <div {...line}>
          {summary}
          <button type="button" class="fold" aria-label={label} aria-expanded={open}>
            {arrow}
          </button>
        </div>
      ) : (
        <button type="button" aria-expanded={open} {...line}>
          {summary}
          {arrow}
        </button>
      )}
      {open && children}
      {below?.(open)}
    </>
  );
}
