import { useSignal } from "@preact/signals";
import { ArrowUpLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Cell } from "../../hosts/model";
import { reveal } from "../../hosts/revealing";
import { useView } from "../../state/view";
import { revealHidden } from "../transcript/terminal";
import "./notebook.css";

const OPENING_CHARS = 22;

interface Props {
  id: string;
  /** Makes it an icon with this name, to stand beside something else that mentions the cell. */
  iconLabel?: string;
  children?: ComponentChildren;
}

/**
 * Shows the cell in the notebook. Without children, it reads as the cell's first words. Where the notebook is out of
 * reach, it is only its children. It is a control, so it must not stand inside a button.
 */
export function CellLink({ id, iconLabel, children }: Props) {
  const view = useView();
  const panel = view.panel.value;
  if (!panel) return children;
  const cell = view.cells.value.get(id);
  if (!cell) {
    return (
      <span class="cell-gone" title="This cell is no longer in the notebook">
        {children}
      </span>
    );
  }
  return (
    <a
      class="cell-link"
      href={`#cell-id=${encodeURIComponent(id)}`}
      title="Show this cell"
      aria-label={iconLabel}
      onMouseDown={(event) => event.preventDefault()} // the focus stays where the person is typing
      onClick={(event) => {
        event.preventDefault();
        event.stopPropagation();
        view.expanded.value = false;
        void reveal(panel, cell);
      }}
    >
      {iconLabel ? <ArrowUpLeft size={14} /> : (children ?? <Opening cell={cell.model} />)}
    </a>
  );
}

/** Read from the notebook, so that no saved chat holds a line that has since been taken out of it. */
function Opening({ cell: { sharedModel } }: { cell: Cell }) {
  const words = useSignal("");
  useLayoutEffect(() => {
    const read = () => {
      words.value = revealHidden(opening(sharedModel.getSource().trim())) || "(empty)";
    };
    read();
    sharedModel.changed?.connect(read);
    return () => sharedModel.changed?.disconnect(read);
  }, [sharedModel]);
  return <bdi class="cell-opening">{words}</bdi>;
}

/** Cut between words, where that leaves enough. */
function opening(source: string): string {
  const [line = ""] = source.slice(0, 4 * OPENING_CHARS).split("\n");
  let start = [...line].slice(0, OPENING_CHARS).join("");
  const gap = line.lastIndexOf(" ", start.length);
  if (start !== line && gap > OPENING_CHARS / 2) start = line.slice(0, gap);
  return start === source ? start : `${start.trimEnd()} …`;
}
