/** What the host keeps the chat from doing. */

import { useLayoutEffect, useState } from "preact/hooks";
import { describe } from "../../hosts/lacks";
import { stash, stashed } from "../../hosts/stash";
import { watchTheme } from "../../hosts/theme";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Note } from "../Note";

/** Stands in place of the whole chat. */
export function NoKernel({ why }: { why: string }) {
  const { theme } = useView();
  useLayoutEffect(() => watchTheme((now) => (theme.value = now)), []);
  return (
    <div class="chat no-kernel" data-theme={theme}>
      <Note level="info">{why}</Note>
    </div>
  );
}

export function HostLacks() {
  const chat = useChat();
  const [seen, setSeen] = useState(() => stashed<string[]>("lacks-seen") ?? []);
  const lacks = [...chat.lacks.found.value, ...useView().lacks.found.value].filter((lack) => !seen.includes(lack));
  if (!lacks.length || !chat.usable.value) return null;

  function dismiss() {
    stash("lacks-seen", [...seen, ...lacks]);
    setSeen([...seen, ...lacks]);
  }

  return (
    <Note level="warning" onDismiss={dismiss}>
      {describe(lacks)}
    </Note>
  );
}
