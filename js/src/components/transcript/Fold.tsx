import { ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { Sought } from "./found";

interface Props {
  summary: ComponentChildren;
  /** Until the reader chooses otherwise. */
  open?: boolean;
  /** What a search could find inside. */
  text(): string;
  children: ComponentChildren;
}

/** A quiet line that opens. What is inside is drawn only then. */
export function Fold({ summary, open: usual = false, text, children }: Props) {
  const [chosen, setChosen] = useState<boolean | null>(null);
  const sought = useContext(Sought);
  useLayoutEffect(() => {
    if (sought && text().toLowerCase().includes(sought)) setChosen(true);
  }, [sought]);
  const open = chosen ?? usual;
  return (
    <>
      <button type="button" class="fold dim" data-unfolds aria-expanded={open} onClick={() => setChosen(!open)}>
        {summary}
        <ChevronRight size={12} class="chevron" />
      </button>
      {open && children}
    </>
  );
}
