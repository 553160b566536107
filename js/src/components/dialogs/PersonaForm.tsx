import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import { keep, kept } from "../../state/kept";
import type { OptionChoice, PersonaDefaults, PersonaSettings, Settings } from "../../wire";
import { Decide } from "../Decide";
import { Note } from "../Note";
import { Buttons } from "./Dialog";

export const NEW_PERSONA: PersonaSettings = {
  built_in: false,
  options: [],
  defaults: {
    name: "",
    agent: "",
    command: "",
    server: "",
    instructions: "",
    model: "",
    effort: "",
    mode: "",
    allowed_models: [],
  },
};

type TextKey = Exclude<keyof PersonaDefaults, "allowed_models">;
type Named = Pick<OptionChoice, "value" | "name">;

interface Props {
  persona: PersonaSettings;
  all: PersonaSettings[];
  onChange(work: Promise<Settings>): void;
  onCancel(): void;
}

export function PersonaForm({ persona, all, onChange, onCancel }: Props) {
  const chat = useChat();
  const form = useRef<HTMLFormElement>(null);
  const isNew = persona === NEW_PERSONA;
  const agents = all.filter(({ built_in }) => built_in);
  // Closing the dialog keeps what was changed. Only Save and Cancel are done with it.
  const key = `persona:${persona.defaults.name}`;
  const changes = kept<Partial<PersonaDefaults>>(key);
  const [resumed] = useState(() => changes.peek() !== null);
  const values = {
    ...persona.defaults,
    agent: isNew ? (agents[0]?.defaults.agent ?? "") : persona.defaults.agent,
    ...changes.value,
  };
  const change = (some: Partial<PersonaDefaults>) => keep(chat, key, { ...changes.peek(), ...some });
  const discard = () => keep(chat, key, null);
  const finish = (work: Promise<Settings>) => {
    onChange(work);
    work.then(discard, () => {}); // the dialog shows the refusal
  };
  const [confirming, setConfirming] = useState(false);
  const forget = () => finish(chat.request("forget_persona", { persona: persona.defaults.name }));
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>(".field")?.focus(), []);

  const ownOptions = persona.defaults.server || (values.agent === persona.defaults.agent && persona.options.length > 0);
  const { options = [] } = ownOptions
    ? persona
    : (agents.find(({ defaults }) => defaults.agent === values.agent) ?? {});
  const choices = (category: string) => options.find((option) => option.category === category)?.choices ?? [];
  const unset = (key: string) => (key === "mode" && values.agent ? "Ask first" : "The agent's own");
  const bound = (key: TextKey) => ({
    class: "field",
    value: values[key],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => change({ [key]: currentTarget.value }),
  });

  async function save() {
    const name = values.name.trim();
    if (isNew && all.some(({ defaults }) => defaults.name.toLowerCase() === name.toLowerCase())) {
      throw new Error(`There is already a persona called ${name}. Choose another name.`);
    }
    const command = values.agent && values.agent !== persona.defaults.agent ? "" : values.command;
    const allowed_models = values.allowed_models.map((model) => model.trim()).filter(Boolean);
    return chat.request("save_persona", { defaults: { ...values, name, command, allowed_models } });
  }

  if (confirming) {
    return (
      <>
        <p>
          {persona.built_in
            ? `All that the settings file says of ${persona.defaults.name} is removed, its variables and servers too.`
            : `${persona.defaults.name} leaves the settings. Its chats stay readable, and need another persona to continue.`}
        </p>
        <Buttons onCancel={() => setConfirming(false)}>
          <Decide class="button danger" onClick={forget}>
            {persona.built_in ? "Reset permanently" : "Delete permanently"}
          </Decide>
        </Buttons>
      </>
    );
  }
  return (
    <form
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        finish(save());
      }}
    >
      {resumed && <Note level="info">Your earlier changes are here, and are not saved yet. Cancel drops them.</Note>}
      {!persona.built_in && (
        <div class="sheet-columns">
          <label>
            Name
            <input {...bound("name")} required readOnly={!isNew} placeholder="Reviewer" />
          </label>
          <label>
            Agent
            <select {...bound("agent")}>
              {agents.map(({ defaults }) => (
                <option key={defaults.agent} value={defaults.agent}>
                  {defaults.name}
                </option>
              ))}
              <option value="">Another ACP agent</option>
            </select>
          </label>
        </div>
      )}
      {(!values.agent || (persona.defaults.command && values.agent === persona.defaults.agent)) && (
        <label>
          Command
          <input {...bound("command")} required={!values.agent} placeholder="my-agent --acp" spellcheck={false} />
        </label>
      )}
      {persona.defaults.server && (
        <label>
          Server address
          <input {...bound("server")} required spellcheck={false} />
        </label>
      )}
      <div class="sheet-columns">
        {(["model", "effort", "mode"] as const).map((key) => (
          // biome-ignore lint/a11y/noLabelWithoutControl: either branch is a control
          <label key={key}>
            Default {key}
            {choices(key).length ? (
              <select {...bound(key)}>
                <option value="">{unset(key)}</option>
                {including(choices(key), [persona.defaults[key]]).map(({ value, name }) => (
                  <option key={value} value={value}>
                    {name}
                  </option>
                ))}
              </select>
            ) : (
              <input {...bound(key)} placeholder={unset(key)} />
            )}
          </label>
        ))}
      </div>
      <AllowedModels
        models={choices("model").length ? including(choices("model"), persona.defaults.allowed_models) : []}
        allowed={values.allowed_models}
        onChange={(allowed_models) => change({ allowed_models })}
      />
      <label>
        Instructions
        <textarea {...bound("instructions")} rows={3} dir="auto" placeholder="Told to the agent before it begins" />
      </label>
      <Buttons
        onCancel={() => {
          discard();
          onCancel();
        }}
      >
        {!isNew && (
          <button type="button" class="button sheet-aside" onClick={() => setConfirming(true)}>
            {persona.built_in ? "Reset" : "Delete persona"}
          </button>
        )}
        <button type="submit" class="button primary">
          Save
        </button>
      </Buttons>
    </form>
  );
}

interface AllowedProps {
  models: Named[];
  allowed: string[];
  onChange(allowed: string[]): void;
}

/** Until its agent has run once, a persona's models are not known, so they are typed. */
function AllowedModels({ models, allowed, onChange }: AllowedProps) {
  if (!models.length) {
    return (
      <label>
        Allowed models
        <input
          class="field"
          placeholder="All, or names with commas between"
          value={allowed.join(",")}
          onInput={({ currentTarget }) => onChange(currentTarget.value.split(","))}
        />
      </label>
    );
  }
  return (
    <fieldset>
      <legend>
        Allowed models <span class="dim">With none ticked, all are allowed</span>
      </legend>
      <div class="sheet-ticks">
        {models.map(({ value, name }) => (
          <label key={value} class="row">
            <input
              type="checkbox"
              checked={allowed.includes(value)}
              onChange={({ currentTarget }) =>
                onChange(currentTarget.checked ? [...allowed, value] : allowed.filter((model) => model !== value))
              }
            />
            <bdi class="clip">{name}</bdi>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

/** What the file says stays on offer, even where the agent does not list it. */
function including(choices: Named[], values: string[]): Named[] {
  const unlisted = values.filter((value) => value && !choices.some((choice) => choice.value === value));
  return [...choices, ...unlisted.map((value) => ({ value, name: value }))];
}
