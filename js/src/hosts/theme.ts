/** Light or dark, as the host has it now. */

import { inVsCode } from "./vs-code";

export type Theme = "light" | "dark";

const PREFERS_DARK = "(prefers-color-scheme: dark)";

export function hostTheme(): Theme {
  const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
  const colab = document.documentElement.getAttribute("theme");
  // VS Code comes first: its page also carries JupyterLab's light styles.
  if (vscodeThemeKind) return vscodeThemeKind.endsWith("light") ? "light" : "dark";
  if (jpThemeLight) return jpThemeLight === "true" ? "light" : "dark";
  if (colab === "light" || colab === "dark") return colab;
  return matchMedia(PREFERS_DARK).matches ? "dark" : "light";
}

export function watchTheme(changed: (theme: Theme) => void): () => void {
  const report = () => changed(hostTheme());
  const observer = new MutationObserver(report);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind"] });
  observer.observe(document.documentElement, { attributeFilter: ["theme"] });
  const preference = matchMedia(PREFERS_DARK);
  preference.addEventListener("change", report);
  const backdrop = inVsCode() ? clearWhiteBackdrop() : null;
  return () => {
    observer.disconnect();
    preference.removeEventListener("change", report);
    backdrop?.remove();
  };
}

/** VS Code paints white behind every widget, whatever its theme. */
function clearWhiteBackdrop(): HTMLElement {
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent =
    ".cell-output-ipywidget-background:has(.notebook-chat, .notebook-chat-replies) { background: transparent !important }";
  return style;
}
