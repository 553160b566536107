import { effect, useComputed, useSignal } from "@preact/signals";
import { ArrowUp, Paperclip, Square } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { IconButton } from "../IconButton";
import { FailedCells } from "../notebook/FailedCells";
import { LinkCard } from "../setup/LinkCard";
import { SetupCards } from "../setup/SetupCards";
import { TrustCard } from "../setup/TrustCard";
import { ActiveChip } from "./ActiveChip";
import { Attachments } from "./Attachments";
import { Bar } from "./Bar";
import { attachFiles, chooseFiles } from "./files";
import { Input } from "./Input";
import { MissingPersona, NearMisses, PassedKeys, StartFailure, Trouble } from "./Notes";
import { Plans } from "./Plans";
import { Queue } from "./Queue";
import "./composer.css";

export function Composer() {
  const chat = useChat();
  const { draft } = useView();
  const { address } = draft;
  const focused = useSignal(false);

  // The agent starts while the person types or picks. useSignalEffect would wait for the next frame.
  function warm() {
    const persona = focused.value && address.active.value;
    if (persona && address.persona.peek()?.running === false) chat.request("warm", { persona }).catch(() => {});
  }
  useLayoutEffect(() => effect(warm), []);

  return (
    <>
      <div class="tray">
        <Trouble />
        <Pinned />
        <Queue />
        <NearMisses />
      </div>
      <div class="composer" onFocusIn={() => (focused.value = true)} onFocusOut={() => (focused.value = false)}>
        <Bar />
        <Attachments />
        <ActiveChip />
        <div class="composer-line">
          <Input />
          <Steer />
          <IconButton
            icon={Paperclip}
            label="Attach files"
            onClick={() => chooseFiles({ multiple: true }, (files) => attachFiles(chat, draft, files))}
          />
          <Stop />
          <button
            type="button"
            class="button primary composer-send"
            title="Send (Enter)"
            aria-label="Send"
            aria-disabled={useComputed(() => draft.empty.value || !chat.usable.value)}
            onClick={() => {
              void draft.send();
              draft.focus();
            }}
          >
            <ArrowUp strokeWidth={2.5} />
          </button>
        </div>
      </div>
    </>
  );
}

function Pinned() {
  if (!useChat().usable.value) return null;
  return (
    <>
      <TrustCard />
      <LinkCard />
      <SetupCards />
      <StartFailure />
      <MissingPersona />
      <PassedKeys />
      <FailedCells />
      <Plans />
    </>
  );
}

function Steer() {
  const chat = useChat();
  const { draft } = useView();
  const offered = useComputed(
    () => !draft.empty.value && chat.usable.value && draft.address.working.value.some(({ steerable }) => steerable),
  );
  if (!offered.value) return null;
  function steer() {
    void draft.steer();
    draft.focus();
  }
  return (
    <button type="button" class="button composer-steer" title="Send into the running turn (Ctrl+Enter)" onClick={steer}>
      Steer
    </button>
  );
}

function Stop() {
  const chat = useChat();
  if (!chat.state.busy.value || !chat.usable.value) return null;
  return (
    <button type="button" class="button" title="Stop (Esc)" onClick={() => chat.act("stop", { persona: null })}>
      <Square size={9} fill="currentColor" />
      Stop
    </button>
  );
}
