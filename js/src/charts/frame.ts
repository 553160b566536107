/** Runs within a chart's sandboxed frame, and draws it. */

import type { Order, Report } from "./messages";

// biome-ignore lint/suspicious/noExplicitAny: each library has a spec of its own
type Spec = Record<string, any>;

declare const Plotly: { newPlot(element: HTMLElement, figure: Spec): Promise<unknown> };
declare const vegaEmbed: (element: HTMLElement, spec: Spec, options: Spec) => Promise<unknown>;
declare const Bokeh: { embed: { embed_item(item: Spec, id: string): Promise<unknown> } };

const HEIGHT = 360;
// Bokeh shows HTML, and a browser connects ahead for these, whatever the policy.
const CONNECTING = /<(?=(link|meta|base|iframe|frame|object|embed)\b)/gi;

const card = parent.parent;
const nonce = document.currentScript?.nonce;
const element = document.getElementById("chart") as HTMLElement;

const DRAW: Record<string, (spec: Spec) => Promise<unknown>> = {
  plotly({ data, layout = {}, frames }) {
    element.style.height = `${layout.height ?? HEIGHT}px`;
    if (layout.width) element.style.width = `${layout.width}px`;
    const margin = { l: 60, r: 30, b: 50, t: layout.title?.text ? 60 : 40, ...layout.margin };
    const config = {
      responsive: !layout.width,
      displaylogo: false,
      showSendToCloud: false,
      modeBarButtonsToRemove: ["toImage"], // the frame may not download
    };
    return Plotly.newPlot(element, { data, layout: { ...layout, margin }, frames, config });
  },
  vega({ usermeta, ...spec }) {
    element.style.cssText = "display:block;padding:6px;box-sizing:border-box";
    if (spec.width !== "container") element.style.width = "max-content";
    const theme = usermeta?.embedOptions?.theme;
    return vegaEmbed(element, spec, { actions: false, ast: true, theme });
  },
  bokeh(doc) {
    const [root] = doc.roots;
    // Its usual size is more than a narrow chat shows at once.
    const own = root.attributes;
    if (root.name === "Figure" && !own.sizing_mode) {
      if (!own.frame_height) own.height ??= HEIGHT;
      if (!own.frame_width && !own.width) Object.assign(own, { sizing_mode: "stretch_width", max_width: 600 });
    }
    const sizing = root.attributes?.sizing_mode;
    if (/both|height/.test(sizing)) element.style.height = `${HEIGHT}px`;
    if (!/both|width/.test(sizing)) element.style.width = "max-content";
    return Bokeh.embed.embed_item({ doc, root_id: root.id }, element.id);
  },
};

function report(what: Report): void {
  card.postMessage(what, "*");
}

function measure(): void {
  report({ type: "drawn", width: element.style.width ? element.offsetWidth : 0, height: element.offsetHeight });
}

addEventListener("message", async ({ source, data }: MessageEvent<Order>) => {
  if (source !== card) return;
  try {
    document.head.append(Object.assign(document.createElement("script"), { nonce, text: data.script }));
    const inert = (_: string, value: unknown) => (typeof value === "string" ? value.replace(CONNECTING, "‹") : value);
    await DRAW[data.library]?.(JSON.parse(data.spec, data.library === "bokeh" ? inert : undefined));
    measure();
    new ResizeObserver(measure).observe(element);
  } catch {
    report({ type: "failed" });
  }
});
report({ type: "ready" });
