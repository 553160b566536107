/** A bundle of its own, which the kernel sends when the first chart appears. It keeps a chart's frame in its card. */

import { fromBase64 } from "../bytes";
import type { Chart, Commands } from "../wire";
import type { Order, Report } from "./messages";
import { sandbox } from "./sandbox";

type Name = Commands["load_script"]["name"];
type Load = (name: Name) => Promise<{ text: string }>;

/** Each holds a copy of its library, so those out of sight give way. */
const MOST_FRAMES = 6;
const SPEC_BYTES = 64e6;
/** A chart with no width of its own is laid out at least this wide, and scaled down to fit. */
const NARROWEST = 440;
const FIRST_HEIGHT = 400;

const scripts = new Map<Name, Promise<string>>();
const live = new Set<Place>();

function script(name: Name, load: Load): Promise<string> {
  const text = scripts.get(name) ?? load(name).then(({ text }) => text);
  scripts.set(name, text);
  text.catch(() => scripts.delete(name));
  return text;
}

function unpacked(spec: string): Promise<string> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length;
      if (size > SPEC_BYTES) throw new Error("The chart is too large.");
      next.enqueue(chunk);
    },
  });
  const packed = fromBase64(spec).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip")).pipeThrough(bounded)).text();
}

class Place {
  seen = false;
  private frame?: HTMLIFrameElement;
  private opened?: AbortController;
  private size = { width: 0, height: 0 };

  constructor(
    private readonly element: HTMLElement,
    private readonly chart: Chart,
    private readonly label: string,
    private readonly load: Load,
    private readonly onDrawn: (drawn: boolean) => void,
  ) {}

  async open(): Promise<void> {
    if (this.opened) return;
    this.opened = new AbortController();
    const { signal } = this.opened;
    for (const other of live) if (live.size >= MOST_FRAMES && !other.seen) other.close();
    live.add(this);
    const { library } = this.chart;
    try {
      const texts = [
        script("frame", this.load),
        script(library as Name, this.load),
        unpacked(this.chart.spec),
      ] as const;
      const [own, theirs, spec] = await Promise.all(texts);
      if (signal.aborted) return;
      const frame = Object.assign(sandbox(own, library), { title: this.label });
      frame.style.cssText = "position:absolute;left:0;border:0;transform-origin:0 0;color-scheme:light";
      const order: Order = { library, script: theirs, spec };
      const hear = ({ source, data }: MessageEvent<Report>) => {
        const inner = frame.contentWindow?.length ? frame.contentWindow[0] : undefined;
        if (!inner || source !== inner) return;
        if (data.type === "ready") inner.postMessage(order, "*");
        else if (data.type === "drawn") this.drawn(data);
        else this.clear();
      };
      addEventListener("message", hear, { signal });
      this.frame = this.element.appendChild(frame);
      this.fit();
    } catch {
      if (!signal.aborted) this.clear();
    }
  }

  /** Its room is kept, so that the transcript does not move. */
  close(): void {
    this.opened?.abort();
    this.frame?.remove();
    this.opened = this.frame = undefined;
    live.delete(this);
  }

  fit(): void {
    const room = this.element.clientWidth;
    if (!this.frame || !room) return;
    const { height } = this.size;
    const width = Math.max(room, this.size.width || NARROWEST);
    const scale = room / width;
    const style = { width: `${width}px`, height: `${height || FIRST_HEIGHT}px` };
    Object.assign(this.frame.style, style, { transform: `scale(${scale})` });
    this.element.style.height = `${Math.ceil(height * scale)}px`;
  }

  private drawn({ width, height }: { width: number; height: number }): void {
    this.size = { width, height };
    this.fit();
    this.onDrawn(height > 0);
  }

  clear(): void {
    this.close();
    this.element.style.height = "";
    this.onDrawn(false);
  }
}

/** Draws it once it comes into view. Returns how to take it away. */
export function draw(...what: ConstructorParameters<typeof Place>): () => void {
  const [element] = what;
  const place = new Place(...what);
  const sight = new IntersectionObserver((entries) => {
    place.seen = Boolean(entries.at(-1)?.isIntersecting);
    if (place.seen) void place.open();
  });
  const room = new ResizeObserver(() => requestAnimationFrame(() => place.fit()));
  sight.observe(element.parentElement ?? element);
  room.observe(element);
  return () => {
    sight.disconnect();
    room.disconnect();
    place.clear();
  };
}
