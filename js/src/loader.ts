/** What anywidget evaluates for each widget. A browser never frees a module, so all chats in a page share the real one. */

import type { Model } from "./hosts/model";
import type createWidget from "./index";

type Bundle = Promise<{ default: typeof createWidget }>;

const page = globalThis as { notebookChatBundles?: Map<string, Bundle> };

async function evaluate(packed: string): Bundle {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const source = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const module = await new Response(source, { headers: { "Content-Type": "text/javascript" } }).blob();
  return import(URL.createObjectURL(module));
}

function load(packed: string): Bundle {
  page.notebookChatBundles ??= new Map();
  const bundle = page.notebookChatBundles.get(packed) ?? evaluate(packed);
  page.notebookChatBundles.set(packed, bundle);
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
