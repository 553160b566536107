import { Maximize2, Minimize2, PanelRight, PanelRightOpen, Search } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { composing, SWITCH_KEY } from "../../hosts/keys";
import { useChat } from "../../state/chat";
import { keep, kept, keyIn } from "../../state/kept";
import { useView } from "../../state/view";
import { Avatar } from "../Avatar";
import { IconButton } from "../IconButton";
import { ChatMenu } from "./ChatMenu";
import { Roster } from "./Roster";

export function Header() {
  const { searching, expanded } = useView();
  return (
    <div class="shell-header">
      <Title />
      <People />
      <Roster />
      <div class="shell-tools">
        <IconButton
          icon={Search}
          label="Search"
          pressed={searching.value}
          onClick={() => (searching.value = !searching.value)}
        />
        <IconButton
          icon={expanded.value ? Minimize2 : Maximize2}
          label={expanded.value ? "Back to the notebook" : "Fill the window"}
          onClick={() => (expanded.value = !expanded.value)}
        />
        <DockButton />
        <ChatMenu />
      </div>
    </div>
  );
}

function DockButton() {
  const { dock } = useView();
  if (!dock.possible.value) return null;
  const [label, where] = dock.docked.value ? ["Undock", "back into its cell"] : ["Dock", "beside the notebook"];
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={`${label}: move the chat ${where}\n${SWITCH_KEY} moves the focus between notebook and chat`}
      onClick={({ detail }) => detail < 2 && dock.toggle()}
    >
      {dock.docked.value ? <PanelRightOpen /> : <PanelRight />}
    </button>
  );
}

function Title() {
  const { state, transcript } = useChat();
  const { renaming } = useView();
  if (renaming.value) return <TitleField />;
  return (
    <div class="shell-title">
      <button type="button" class="clip" dir="auto" title="Rename" onClick={() => (renaming.value = true)}>
        {state.title.value || (transcript.entries.value.length ? "Chat" : "New chat")}
      </button>
      <bdi class="dim clip">{state.notebook}</bdi>
    </div>
  );
}

function TitleField() {
  const chat = useChat();
  const { renaming } = useView();
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.select(), []);
  useLayoutEffect(() => field.current?.focus(), []);

  // What was typed and not saved is offered again, for as long as the title is the same.
  const key = keyIn(chat, `title:${chat.state.title.peek()}`);

  async function finish(saves: boolean) {
    if (!renaming.peek()) return;
    renaming.value = false;
    const title = field.current?.value.trim() ?? "";
    if (saves && (title === chat.state.title.peek() || (await chat.act("rename", { title })))) keep(chat, key, null);
  }

  return (
    <input
      ref={field}
      class="field shell-title"
      dir="auto"
      aria-label="Title"
      placeholder="Name this chat"
      maxLength={200}
      defaultValue={kept<string>(key).peek() ?? chat.state.title.peek()}
      onInput={({ currentTarget }) => keep(chat, key, currentTarget.value)}
      onBlur={() => finish(true)}
      onKeyDown={(event) => {
        if (composing(event) || (event.key !== "Enter" && event.key !== "Escape")) return;
        event.preventDefault();
        void finish(event.key === "Enter");
      }}
    />
  );
}

function People() {
  const { state, connection } = useChat();
  const people = state.people.value;
  if (people.length < 2) return null;
  return (
    <ul class="shell-people" aria-label="People here">
      {people.map(({ id, name }) => {
        const label = id === connection.me.value?.id ? `${name} (you)` : name;
        return (
          <li key={id} title={label}>
            <Avatar name={name} />
            <span class="unseen">{label}</span>
          </li>
        );
      })}
    </ul>
  );
}
