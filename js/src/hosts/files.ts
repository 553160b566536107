/** Hands a file to the person. */

import type { Model } from "./model";

const DOWNLOAD_MS = 60_000;

/** Hosts see only the clicks that are in the page, and outside any shadow root. */
function click(link: HTMLElement): void {
  document.body.append(link);
  link.click();
  link.remove();
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  click(Object.assign(document.createElement("a"), { href, download: name }));
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** Where the host has tabs, what opens one of Jupyter's files in one, as a link in a Markdown cell does. */
export function fileOpener(model: Model): ((path: string) => void) | undefined {
  const handler = model.widget_manager?.rendermime?.linkHandler;
  if (!handler) return undefined;
  return (path) => {
    const link = document.createElement("a");
    handler.handleLink(link, path);
    click(link);
  };
}
