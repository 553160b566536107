/** A bundle of its own, which the kernel sends when the first formula appears. */

import temml from "temml";
import "temml/dist/Temml-Local.css";

const styles = new CSSStyleSheet();
styles.replaceSync(STYLES);

// A font counts only when the document itself declares it.
const font = new CSSStyleSheet();
for (const rule of styles.cssRules) if (rule instanceof CSSFontFaceRule) font.insertRule(rule.cssText);
document.adoptedStyleSheets.push(font);

/** Returns whether the formula could be read. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean): boolean {
  const root = element.getRootNode();
  if (root instanceof ShadowRoot && !root.adoptedStyleSheets.includes(styles)) root.adoptedStyleSheets.push(styles);
  try {
    temml.render(tex, element, { displayMode, throwOnError: true, trust: false, maxSize: [20, 200] });
    return true;
  } catch {
    return false;
  }
}
