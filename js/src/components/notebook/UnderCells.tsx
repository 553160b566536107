/** Rows under the notebook's own cells. They stand in each cell's footer, which is never saved. */

import { type ComponentChildren, createPortal } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { keepKeys } from "../../hosts/keys";
import type { CellWidget } from "../../hosts/panel";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { shadowIn } from "../../styles";
import "./notebook.css";

/** `rows` is by the cell's id. Of several chats in a notebook, only the foremost shows its own. */
export function UnderCells({ rows }: { rows: Map<string, ComponentChildren> }) {
  const view = useView();
  if (!view.foremost.value) return null;
  return [...rows].map(([id, row]) => {
    const cell = view.cells.value.get(id);
    return cell && <Row key={id} cell={cell} row={row} />;
  });
}

function Row({ cell, row }: { cell: CellWidget; row: ComponentChildren }) {
  const { model } = useChat();
  const { theme, lacks } = useView();
  const [root, setRoot] = useState<ShadowRoot | null>(null);
  useLayoutEffect(() => {
    const host = document.createElement("div");
    host.className = "notebook-chat-row";
    keepKeys(host, model);
    let wanted = true;
    void Promise.resolve(cell.ready).then(() => {
      const footer = cell.layout?.widgets?.find((widget) => widget.hasClass("jp-Cell-footer"))?.node;
      if (!wanted || cell.isDisposed) return;
      lacks.set("footers", !footer);
      if (!footer) return;
      footer.style.height = "auto";
      setRoot(shadowIn(footer.appendChild(host)));
    });
    return () => {
      wanted = false;
      if (document.activeElement === host) cell.node.focus({ preventScroll: true }); // or nobody would have the keyboard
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
