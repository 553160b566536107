import { Cpu } from "lucide-preact";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Avatar } from "../Avatar";
import { LocalModelDialog } from "../dialogs/LocalModelDialog";
import { newcomers } from "../offers";

export function Empty() {
  const chat = useChat();
  const { draft, open } = useView();
  if (!chat.usable.value) return null;
  if (!chat.ready.value) return <div class="welcome dim">Connecting to the kernel…</div>;
  const roster = chat.state.personas.value.map(({ name }) => name);
  if (roster.length) {
    return (
      <div class="welcome">
        <div class="welcome-faces">
          {roster.map((name) => (
            <Avatar key={name} name={name} />
          ))}
        </div>
        <h2>Ask {new Intl.ListFormat("en", { type: "disjunction" }).format(roster)} about this notebook</h2>
        <p class="dim">
          Type <kbd>#</kbd> to attach {chat.state.kernel.value === "off" ? "a file" : "a variable, a cell or a file"},
          or paste an image.
        </p>
      </div>
    );
  }
  return (
    <div class="welcome">
      <h2>Who would you like to work with?</h2>
      <p class="dim">Add a persona to begin. More can join at any time.</p>
      <div class="welcome-offers">
        {newcomers(chat).map(({ name, icon, description, note, ready }) => (
          <button
            key={name}
            type="button"
            class="entry card"
            title={description}
            aria-label={`Add ${name}`}
            aria-description={note}
            onClick={() => draft.pick(name)}
          >
            {icon}
            <span class="entry-text">
              <b class="clip">{name}</b>
              <span class="dim" data-ready={ready}>
                {note}
              </span>
            </span>
          </button>
        ))}
      </div>
      <div class="entry card welcome-local">
        <Cpu size={20} />
        <span class="entry-text">
          <b>Local model</b>
          <span class="dim">No account needed</span>
        </span>
        <div class="row">
          <button type="button" class="button" onClick={() => open(<LocalModelDialog finding />)}>
            Find on this machine
          </button>
          <button type="button" class="button" onClick={() => open(<LocalModelDialog />)}>
            Enter an address
          </button>
        </div>
      </div>
    </div>
  );
}
