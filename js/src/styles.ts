/** The styles of every piece of the chat, wherever in the page it stands. */

const styles = new CSSStyleSheet();
styles.replaceSync(STYLES);

/** Keeps the page's styles out, and ours in. */
export function shadowIn(host: HTMLElement): ShadowRoot {
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [styles];
  return root;
}
