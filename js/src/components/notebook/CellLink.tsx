import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Cell } from "../../hosts/model";
import { reveal } from "../../hosts/revealing";
import { useView } from "../../state/view";
import { revealHidden } from "../transcript/terminal";
import "./notebook.css";

const OPENING_CHARS = 24;

/**
 * Shows the cell in the notebook. Without children, it reads as the cell's first words. Where the notebook is out of
 * reach, it is only its children. It is a control, so it must not stand inside a button.
 */
export function CellLink({ id, children }: { id: string; children?: ComponentChildren }) {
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
      onMouseDown={(event) => event.preventDefault()} // the focus stays where the person is typing
      onClick={(event) => {
        event.preventDefault();
        event.stopPropagation();
        view.expanded.value = false;
        void reveal(panel, cell);
      }}
    >
      {children ?? <Opening cell={cell.model} />}
    </a>
  );
}

/** Read from the notebook, so that no saved chat holds a line that has since been taken out of it. */
function Opening({ cell: { sharedModel } }: { cell: Cell }) {
  const words = useSignal("");
  useLayoutEffect(() => {
    const read = () => {
      const source = sharedModel.getSource().trim();
      const start = [...(source.slice(0, 2 * OPENING_CHARS).split("\n")[0] ?? "")].slice(0, OPENING_CHARS).join("");
      words.value = revealHidden(start === source ? start : `${start.trimEnd()} …`) || "(empty)";
    };
    read();
    sharedModel.changed?.connect(read);
    return () => sharedModel.changed?.disconnect(read);
  }, [sharedModel]);
  return <bdi>{words}</bdi>;
}
