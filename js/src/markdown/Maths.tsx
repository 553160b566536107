import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Chat, useChat } from "../state/chat";

type Typesetter = typeof import("./maths-bundle");

const typesetter = signal<Typesetter | null>(null);
const asked = new WeakSet<Chat>();

async function load(chat: Chat): Promise<void> {
  if (asked.has(chat)) return;
  asked.add(chat);
  try {
    const { text } = await chat.request("load_maths", {});
    const address = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
    typesetter.value = await import(/* @vite-ignore */ address);
    URL.revokeObjectURL(address);
  } catch {
    asked.delete(chat); // the source stays on show, and the next formula tries again
  }
}

/** Shows its source until the typesetter has come, and if the formula is faulty. */
export function Maths({ tex, display, source }: { tex: string; display: boolean; source: string }) {
  const chat = useChat();
  const element = useRef<HTMLSpanElement>(null);
  const loaded = typesetter.value;
  useLayoutEffect(() => {
    if (!loaded) void load(chat);
    if (element.current && !loaded?.typeset(tex, element.current, display)) element.current.textContent = source;
  }, [loaded, tex, display]);
  return <span class={display ? "maths display" : "maths"} ref={element} />;
}
