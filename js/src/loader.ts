/** What anywidget evaluates for each widget. A browser never frees a module, so all chats in a page share the real one. */

import type { Model } from "./hosts/model";
import type createWidget from "./index";

type Bundle = Promise<{ default: typeof createWidget }>;

const page = globalThis as { notebookChatBundles?: Map<string, Bundle> };

function load(source: string): Bundle {
  page.notebookChatBundles ??= new Map();
  const bundle: Bundle =
    page.notebookChatBundles.get(source) ??
    import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  page.notebookChatBundles.set(source, bundle);
  return bundle;
}

export default () => {
  let started: Promise<{ widget: ReturnType<typeof createWidget>; stop(): void }>;
  return {
    // anywidget gives up on a model that takes two seconds, so only `render` waits.
    initialize({ model }: { model: Model }) {
      started = load(model.get("_bundle")).then((bundle) => {
        const widget = bundle.default();
        return { widget, stop: widget.initialize({ model }) };
      });
      return async () => (await started).stop();
    },
    render: async (context: { el: HTMLElement }) => (await started).widget.render(context),
  };
};
