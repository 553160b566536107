import { ChevronRight, Plus } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { dotted } from "../../format";
import { useChat } from "../../state/chat";
import type { PersonaSettings, Settings } from "../../wire";
import { Avatar } from "../Avatar";
import { Note } from "../Note";
import { Dialog, useAttempt } from "./Dialog";
import { NEW_PERSONA, PersonaForm } from "./PersonaForm";

export function SettingsDialog({ adding }: { adding?: boolean }) {
  const chat = useChat();
  const [problem, attempt] = useAttempt();
  const [settings, setSettings] = useState<Settings | null>(null);
  const [editing, setEditing] = useState(adding ? NEW_PERSONA : null);
  useEffect(() => void attempt(chat.request("read_settings", {}), setSettings), []);

  const change = (work: Promise<Settings>) =>
    attempt(work, (changed) => {
      setSettings(changed);
      setEditing((open) => (open === editing ? null : open)); // another may have been opened meanwhile
    });

  if (settings && editing) {
    return (
      <Dialog
        title={editing === NEW_PERSONA ? "New persona" : `Defaults for ${editing.defaults.name}`}
        problem={problem}
        wide
      >
        <PersonaForm
          persona={editing}
          all={settings.personas}
          onChange={change}
          onCancel={() => change(Promise.resolve(settings))}
        />
      </Dialog>
    );
  }
  return (
    <Dialog title="Settings" problem={problem} wide>
      <p class="dim">
        New chats start from these. A chat that has begun keeps its model, effort, mode and instructions; a changed
        agent, command or list of allowed models holds in every chat.
      </p>
      {settings?.problems.map((text) => (
        <Note key={text} level="warning">
          {text}
        </Note>
      ))}
      {settings && (
        <>
          <label class="row">
            <span class="grow">Default persona</span>
            <select
              class="field"
              value={settings.default_persona ?? ""}
              onChange={(event) =>
                change(chat.request("set_default_persona", { persona: event.currentTarget.value || null }))
              }
            >
              <option value="">None: start empty</option>
              {settings.personas.map(({ defaults: { name } }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          <div class="sheet-list">
            <h3>Personas</h3>
            {settings.personas.map((persona) => (
              <Row key={persona.defaults.name} persona={persona} onClick={() => setEditing(persona)} />
            ))}
            <button type="button" class="entry" onClick={() => setEditing(NEW_PERSONA)}>
              <Plus size={20} />
              New persona
            </button>
          </div>
          <p class="dim">Kept in {settings.path}</p>
        </>
      )}
    </Dialog>
  );
}

function Row({ persona: { defaults }, onClick }: { persona: PersonaSettings; onClick(): void }) {
  const { name, model, effort, mode, allowed_models } = defaults;
  const summary = dotted(model, effort, mode, allowed_models.length && `${allowed_models.length} allowed`);
  return (
    <button type="button" class="entry" aria-label={`Edit ${name}`} onClick={onClick}>
      <Avatar name={name} />
      <bdi class="entry-text">{name}</bdi>
      <span class="dim clip">{summary}</span>
      <ChevronRight />
    </button>
  );
}
