/** VS Code shows widgets in a frame, and acts on the keys, wheels and right-clicks that reach that frame's window. */

const KEY_P = 80;

export function inVsCode(): boolean {
  return Boolean(document.body.dataset.vscodeThemeKind);
}

/** The command palette and Quick Open. Most other keys would run or change the chat's cell. */
export function isEditorKey({ key, keyCode, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  // On a Mac, Ctrl+P moves the caret up a line.
  const command = navigator.platform.startsWith("Mac") ? metaKey : ctrlKey;
  return inVsCode() && (key === "F1" || (command && !altKey && keyCode === KEY_P));
}

export function fitVsCode(host: HTMLElement): void {
  if (!inVsCode()) return;
  host.dataset.vscodeContext = '{"preventDefaultContextMenuItems":false}'; // Cut, Copy and Paste
  // VS Code scrolls the notebook unless it finds a scroller, and it cannot see into a shadow root.
  // If this were passive, the scroller could reach its end before we look.
  host.addEventListener("wheel", (event) => isUsedInside(host, event) && event.stopPropagation(), { passive: false });
}

function isUsedInside(host: HTMLElement, event: WheelEvent): boolean {
  const path = event.composedPath();
  return path.slice(0, path.indexOf(host)).some((node) => node instanceof HTMLElement && takes(node, event));
}

function takes(node: HTMLElement, { deltaX, deltaY }: WheelEvent): boolean {
  const style = getComputedStyle(node);
  if (node.matches(".popup")) return true; // at its end too, or it would be carried out of sight
  if (Math.abs(deltaX) > Math.abs(deltaY)) return scrolls(style.overflowX) && node.scrollWidth > node.clientWidth;
  const left = deltaY < 0 ? node.scrollTop : node.scrollHeight - node.clientHeight - node.scrollTop;
  return scrolls(style.overflowY) && left >= 1;
}

function scrolls(overflow: string): boolean {
  return overflow === "auto" || overflow === "scroll";
}
