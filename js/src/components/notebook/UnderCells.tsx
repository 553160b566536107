/** Rows under the notebook's own cells. They stand in each cell's footer, which is never saved. */

import { useSignal } from "@preact/signals";
import { type ComponentChildren, createPortal } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type CellWidget, watchCells } from "../../hosts/panel";
import { useView } from "../../state/view";
import { shadowIn } from "../../styles";
import "./notebook.css";

/** `rows` is by the cell's id. Of several chats in a notebook, only the foremost shows its own. */
export function UnderCells({ rows }: { rows: Map<string, ComponentChildren> }) {
  const view = useView();
  const panel = view.panel.value;
  const moves = useSignal(0); // a cell that is moved gets a new widget
  useLayoutEffect(() => (panel ? watchCells(panel, () => moves.value++) : undefined), [panel]);
  const cells = useMemo(
    () => new Map(panel?.content.widgets.map((cell) => [cell.model.id, cell])),
    [panel, moves.value],
  );
  if (!view.foremost.value) return null;
  return [...rows].map(([id, row]) => {
    const cell = cells.get(id);
    return cell && <Row key={id} cell={cell} row={row} />;
  });
}

function Row({ cell, row }: { cell: CellWidget; row: ComponentChildren }) {
  const { theme } = useView();
  const [root, setRoot] = useState<ShadowRoot | null>(null);
  useLayoutEffect(() => {
    const host = document.createElement("div");
    host.className = "notebook-chat-row";
    host.dataset.lmSuppressShortcuts = "true";
    let wanted = true;
    void cell.ready?.then(() => {
      const footer = cell.layout?.widgets?.find((widget) => widget.hasClass("jp-Cell-footer"))?.node;
      if (!footer || !wanted) return;
      footer.style.height = "auto";
      setRoot(shadowIn(footer.appendChild(host)));
    });
    return () => {
      wanted = false;
      host.remove();
    };
  }, [cell]);
  const content = (
    <div class="chat under-cell" data-theme={theme}>
      {row}
    </div>
  );
  return root && createPortal(content, root);
}
