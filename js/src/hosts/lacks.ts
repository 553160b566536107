/** What a JupyterLab that we were not tested with may lack, and how to tell the person. */

import { signal } from "@preact/signals";

export type Lack = keyof typeof COSTS;

const COSTS = {
  document:
    "It cannot dock, and agents read the notebook as last saved and cannot change its cells. " +
    "After you reload the page, run this cell again, or new messages will not be saved in the notebook.",
  writing: "New messages are not being saved in the notebook. Use Export to keep a copy.",
  panel: "It cannot dock, follow the active cell, link to cells or put buttons under them.",
  docking: "It cannot dock.",
  footers: "It cannot put buttons under cells.",
  running: "Cells that it runs cannot ask for input.",
};

export class Lacks {
  readonly found = signal<Lack[]>([]);

  set(lack: Lack, lacking: boolean): void {
    const found = this.found.peek();
    if (found.includes(lack) !== lacking)
      this.found.value = lacking ? [...found, lack] : found.filter((one) => one !== lack);
  }

  /** `lack` holds if `work` fails, until it next succeeds. */
  unless<T>(lack: Lack, work: Promise<T>): Promise<T> {
    work.then(
      () => this.set(lack, false),
      () => this.set(lack, true),
    );
    return work;
  }
}

export function describe(lacks: Lack[]): string {
  const cause = "The chat does not fully work with this version of JupyterLab or anywidget.";
  return [cause, ...lacks.map((lack) => COSTS[lack]), "Upgrading notebook-chat may fix that."].join(" ");
}

/** By the page alone, for when JupyterLab's objects are out of reach. A console or Voilà has no such panel. */
export function inNotebookPanel(node: Element): boolean {
  return node.closest(".jp-NotebookPanel") !== null;
}

/** Whether `owner` has a method of each of these names. */
export function can(owner: unknown, ...methods: string[]): boolean {
  return methods.every((name) => typeof (owner as Record<string, unknown> | undefined)?.[name] === "function");
}
