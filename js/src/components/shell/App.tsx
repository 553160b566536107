import { effect, useSignal } from "@preact/signals";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { composing, typesNowhere } from "../../hosts/keys";
import { hideSaved } from "../../hosts/saving";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Composer } from "../composer/Composer";
import { attachFiles } from "../composer/files";
import { BudgetDialog } from "../dialogs/BudgetDialog";
import { goToCard, guideFocus, isStopKey } from "../focus";
import { Note } from "../Note";
import { StaleMarks } from "../notebook/StaleMarks";
import { Transcript } from "../transcript/Transcript";
import type { Attention } from "./attention";
import { DockedLine } from "./DockedLine";
import { Empty } from "./Empty";
import { Frame } from "./Frame";
import { Header } from "./Header";
import { HostLacks, NoKernel } from "./HostNotes";
import { switchFocus } from "./switching";
import "./shell.css";

const KEY_V = 86; // unlike `key`, the same in every layout

/** With the focus on a card or a button, the browser would paste nowhere. */
function pastesNowhere({ keyCode, key, ctrlKey, metaKey, shiftKey, target }: KeyboardEvent): boolean {
  const pastes = ((ctrlKey || metaKey) && keyCode === KEY_V) || (shiftKey && key === "Insert");
  return pastes && !(target as Element).closest("input, textarea");
}

export function App({ attention }: { attention: Attention }) {
  const root = useRef<HTMLElement>(null);
  const { noKernel, ready } = useChat();
  if (noKernel.value && !ready.value) return <NoKernel why={noKernel.value} />;
  return (
    <>
      <Frame shell={root}>
        <Shell root={root} attention={attention} />
      </Frame>
      <DockedLine />
    </>
  );
}

/** Renders once, and each part redraws for itself. As Frame's own child, the section would lose its signals. */
function Shell({ root, attention }: { root: RefObject<HTMLElement | null>; attention: Attention }) {
  const chat = useChat();
  const view = useView();
  const announcer = useRef<HTMLDivElement>(null);
  const dropping = useSignal(false);

  useLayoutEffect(() => {
    const element = root.current as HTMLElement;
    const stops = [
      chat.connection.show(),
      view.start(),
      view.dock.start(),
      effect(() => (view.panel.value ? switchFocus(view, view.panel.value) : undefined)),
      // For as long as the view, not the model: JupyterLab keeps that after the notebook is closed.
      effect(() => (chat.state.anchor.value ? hideSaved(chat.state.anchor.value) : undefined)),
      guideFocus(element, () => view.draft.input ?? element),
      attention.add(element, announcer.current as HTMLElement, view),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    if (event.defaultPrevented || composing(event)) return;
    const { key, altKey } = event;
    if (view.dialog.peek()) {
      if (key === "Escape") view.closeDialog();
    } else if (typesNowhere(event) || pastesNowhere(event)) {
      // Whoever comes back from a sign-in page has the focus on its link, and their code is no message.
      ((event.target as Element).closest(".setup")?.querySelector("input") ?? view.draft).focus();
    } else if (key === "ArrowUp" && altKey) {
      if (goToCard(root.current as HTMLElement)) event.preventDefault();
    } else if (isStopKey(event)) {
      if (chat.state.busy.peek()) void chat.act("stop", { persona: null });
      else view.expanded.value = false;
    }
  }

  function onDrag(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    dropping.value = event.type === "dragover";
    if (event.type === "drop") attachFiles(chat, view.draft, event.dataTransfer.files);
  }

  return (
    <section
      ref={root}
      class="chat shell"
      aria-label="Chat"
      tabIndex={-1}
      data-theme={view.theme}
      data-dropping={dropping}
      onKeyDown={onKeyDown}
      onFocusIn={view.used}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      <UnderDialog>
        <Header />
        <Banners />
        <Messages />
        <Composer />
      </UnderDialog>
      <StaleMarks />
      <div ref={announcer} class="unseen" aria-live="polite" />
    </section>
  );
}

function UnderDialog({ children }: { children: ComponentChildren }) {
  const dialog = useView().dialog.value;
  return (
    <>
      <div class="shell-body" inert={Boolean(dialog)}>
        {children}
      </div>
      {dialog}
    </>
  );
}

function Banners() {
  const chat = useChat();
  const { open } = useView();
  const close = (banner: string, action: number | null) => chat.act("close_banner", { banner, action });
  return (
    <div class="tray banners">
      <HostLacks />
      {chat.state.banners.value.map(({ id, level, text, actions }) => (
        <Note
          key={id}
          level={level}
          actions={actions.map(({ label, opens }, at) => [
            label,
            () => (opens ? open(<BudgetDialog />) : close(id, at)),
          ])}
          onDismiss={() => close(id, null)}
        >
          {text}
        </Note>
      ))}
    </div>
  );
}

function Messages() {
  const { searching, draft } = useView();
  return (
    <Transcript
      empty={<Empty />}
      searching={searching.value}
      onCloseSearch={() => {
        searching.value = false;
        draft.focus();
      }}
    />
  );
}
