/** Runs a cell as the person's own run does, without moving their scroll position, active cell or focus. */

import type { Cell, Kernel, NotebookDocument } from "./model";
import type { Panel } from "./panel";

const OUTPUT_TYPES = ["stream", "display_data", "execute_result", "error"];

/** Resolves when the run has settled in any way. JupyterLab rejects when the cell is moved, deleted or run again. */
export async function runCell(notebook: NotebookDocument, cell: Cell, panel?: Panel, mark?: string): Promise<void> {
  const kernel = notebook.sessionContext.session?.kernel;
  if (!kernel) throw new Error("The notebook has no kernel in this browser.");
  const widget = panel?.content.widgets.find(({ model }) => model === cell);
  const metadata = { deletedCells: notebook.model.deletedCells?.splice(0) ?? [], notebook_chat_run: mark };
  const recordTiming = panel?.content.notebookConfig?.recordTiming;
  const running =
    typeof widget?.constructor.execute === "function"
      ? widget.constructor.execute(widget, notebook.sessionContext, { ...metadata, recordTiming })
      : runWithoutPanel(kernel, cell, metadata);
  await running.catch(() => {});
}

async function runWithoutPanel(kernel: Kernel, cell: Cell, metadata: object): Promise<void> {
  const { outputs } = cell;
  const code = cell.sharedModel.getSource();
  outputs?.clear();
  Object.assign(cell, { executionCount: null, trusted: true });
  if (!outputs || !code.trim()) return;
  const request = { code, allow_stdin: false, stop_on_error: false };
  const execution = kernel.requestExecute(request, true, { ...metadata, cellId: cell.id });
  cell.executionState = "running";
  const displays = new Map<string, number[]>();
  execution.onIOPub = ({ header: { msg_type }, content: { transient, ...content } }) => {
    const display = transient?.display_id ?? "";
    const places = displays.get(display) ?? [];
    for (const index of places) outputs.set(index, { ...content, output_type: "display_data" });
    if (msg_type === "clear_output") {
      outputs.clear(content.wait);
      displays.clear();
    } else if (OUTPUT_TYPES.includes(msg_type)) {
      outputs.add({ ...content, output_type: msg_type });
      if (display) displays.set(display, [...places, outputs.length - 1]);
    }
  };
  try {
    cell.executionCount = (await execution.done).content.execution_count ?? null;
  } finally {
    cell.executionState = "idle";
  }
}
