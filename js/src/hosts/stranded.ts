/** After a reload or a crash the kernel cannot take its widget out of a `%%chat` cell, and it would be saved there. */

import { type Model, openDocument, shownWidget } from "./model";

/** Only in JupyterLab and Notebook 7. `question` marks the output, in case the cell has since been run again. */
export function replaceWidget(model: Model, question: string, text: string): void {
  for (const { outputs } of openDocument(model)?.model.cells ?? []) {
    const output = outputs?.length ? outputs.get(0) : null;
    if (output && shownWidget(output) && output.metadata.question === question) {
      outputs?.set(0, { output_type: "display_data", data: { "text/plain": text }, metadata: {} });
    }
  }
}
