/** Code that the kernel sends on first use, to keep the view small. */

import { signal } from "@preact/signals";
import { useContext } from "preact/hooks";
import { type Chat, ChatContext } from "../state/chat";

/** Makes a hook that gives the bundle once it has come. After a failure, its next use tries again. */
export function onDemand<Bundle>(name: "maths" | "charts" | "languages"): (wanted?: boolean) => Bundle | null {
  const bundle = signal<Bundle | null>(null);
  const asked = new WeakSet<Chat>();
  async function load(chat: Chat): Promise<void> {
    asked.add(chat);
    try {
      const { text } = await chat.request("load_script", { name });
      const address = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
      bundle.value = await import(/* @vite-ignore */ address);
      URL.revokeObjectURL(address);
    } catch {
      asked.delete(chat);
    }
  }
  return function useBundle(wanted = true) {
    const chat = useContext(ChatContext);
    if (!wanted) return null;
    if (chat && !bundle.value && !asked.has(chat)) void load(chat);
    return bundle.value;
  };
}
