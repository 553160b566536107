/** What anywidget evaluates for each widget. A browser never frees a module, so all chats in a page share the real one. */

import type { Model } from "./hosts/model";
import type createWidget from "./widget";

type Bundle = Promise<{ default: typeof createWidget }>;

const CHECKSUM_CHARS = 16;
const ASK = { bundle: null };
const ASK_AGAIN_MS = 3000;

const page = globalThis as { notebookChatBundles?: Map<string, Bundle> };

async function evaluate(packed: string): Bundle {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const source = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const module = await new Response(source, { headers: { "Content-Type": "text/javascript" } }).blob();
  return import(URL.createObjectURL(module));
}

/** The widget under a `%%chat` cell brings only the checksum, and asks for the rest if the page lacks it. */
async function load(model: Model, closed: AbortSignal): Bundle {
  page.notebookChatBundles ??= new Map();
  const bundles = page.notebookChatBundles;
  let packed = model.get("_bundle");
  const checksum = packed.slice(-CHECKSUM_CHARS);
  if (packed === checksum && !bundles.has(checksum)) packed = await ask(model, closed);
  const bundle = bundles.get(checksum) ?? evaluate(packed);
  bundles.set(checksum, bundle);
  return bundle;
}

function ask(model: Model, closed: AbortSignal): Promise<string> {
  return new Promise((resolve) => {
    const send = () => (closed.aborted || model.get("_last_words") != null ? clearInterval(timer) : model.send(ASK));
    const timer = setInterval(send, ASK_AGAIN_MS);
    model.on("msg:custom", ({ bundle }: { bundle?: string }) => {
      if (!bundle) return;
      clearInterval(timer);
      resolve(bundle);
    });
    send();
  });
}

export default () => {
  let started: Promise<{ widget: ReturnType<typeof createWidget>; stop(): void }>;
  return {
    // anywidget gives up on a model that takes two seconds, so only `render` waits.
    initialize({ model }: { model: Model }) {
      const closing = new AbortController();
      started = load(model, closing.signal).then((bundle) => {
        const widget = bundle.default();
        return { widget, stop: widget.initialize({ model }) };
      });
      return async () => {
        closing.abort();
        (await started).stop();
      };
    },
    render: async (context: { el: HTMLElement }) => (await started).widget.render(context),
  };
};
