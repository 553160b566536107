import { useComputed } from "@preact/signals";
import { Users } from "lucide-preact";
import { useState } from "preact/hooks";
import { count, percent } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Option } from "../../wire";
import { everyone } from "../offers";
import { Cost } from "./Cost";
import { Picker } from "./Picker";

const LABELS = { model: "Model", effort: "Effort", mode: "Mode", other: "" };
const ORDER = Object.keys(LABELS);
const PEOPLE_ONLY = {
  value: "",
  name: "People only",
  description: "With several people here, a persona answers only when mentioned or picked.",
  icon: <Users size={20} />,
};

/** What the next message will use. */
export function Bar() {
  return (
    <div class="composer-bar">
      <To />
      <Options />
      <span class="composer-figures">
        <ContextRing />
        <Cost />
      </span>
    </div>
  );
}

function To() {
  const chat = useChat();
  const { draft } = useView();
  const to = draft.address.to.value;
  const several = chat.state.mention_only.value;
  return (
    <span class="composer-to">
      <span class="dim">To</span>
      <Picker
        label="Persona"
        choices={[...(several ? [PEOPLE_ONLY] : []), ...everyone(chat)]}
        value={to.at(-1) ?? PEOPLE_ONLY.value}
        open={draft.choosing}
        onChoose={(name) => draft.pick(name || null)}
      >
        <b>{to.join(", ") || (several ? PEOPLE_ONLY.name : "Choose a persona")}</b>
        {several && !to.length && <span class="dim"> · mention-only</span>}
      </Picker>
    </span>
  );
}

function Options() {
  const persona = useView().draft.address.active.value;
  const controls = useChat().state.controls.value;
  if (persona === null) return null;
  const options = (controls[persona]?.options ?? [])
    .filter(({ value, choices }) => typeof value === "boolean" || choices.length)
    .sort((a, b) => ORDER.indexOf(a.category) - ORDER.indexOf(b.category));
  return (
    <>
      {options.map((option) => (
        <OptionControl key={`${persona} ${option.id}`} persona={persona} option={option} />
      ))}
    </>
  );
}

function OptionControl({ persona, option }: { persona: string; option: Option }) {
  const chat = useChat();
  // Shown until the agent has answered, so a refusal puts the old value back.
  const [wanted, setWanted] = useState<{ value: Option["value"] } | null>(null);
  const { value } = wanted ?? option;

  async function change(value: Option["value"]) {
    const mine = { value };
    setWanted(mine);
    await chat.act("set_option", { persona, option: option.id, value });
    setWanted((latest) => (latest === mine ? null : latest));
  }

  if (typeof value === "boolean") {
    return (
      <button
        type="button"
        class="control"
        role="switch"
        title={option.description}
        aria-checked={value}
        onClick={() => change(!value)}
      >
        <span class="clip">{option.name}</span>
        <span class="switch" data-on={value} />
      </button>
    );
  }
  const label = LABELS[option.category];
  return (
    <Picker
      label={label || option.name}
      title={option.description}
      prefix={label ? undefined : option.name}
      choices={option.choices}
      value={value}
      onChoose={change}
    >
      {option.choices.find((choice) => choice.value === value)?.name ?? (value || option.name)}
    </Picker>
  );
}

function ContextRing() {
  const { persona } = useView().draft.address;
  const context = useComputed(() => persona.value?.context).value;
  if (!context) return null;
  const { fraction, used, size } = context;
  const share = percent(fraction);
  const words = `${used !== null && size ? `${count(used)} of ${count(size)} tokens` : share} of context used`;
  const tone = fraction >= 0.95 ? "bad" : fraction >= 0.8 ? "warn" : "accent";
  return (
    // biome-ignore lint/a11y/useSemanticElements: a <meter> cannot be drawn as a ring
    <span
      class="context-use dim"
      role="meter"
      aria-label="Context"
      aria-valuenow={Math.min(100, Math.round(fraction * 100))}
      aria-valuetext={words}
      title={words}
    >
      <span class="context-ring" style={{ background: `conic-gradient(var(--${tone}) ${share}, var(--line) 0)` }} />
      <span class="context-share">{share}</span>
    </span>
  );
}
