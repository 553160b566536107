import { useState } from "preact/hooks";
import { keepTyped, typedIn } from "../../state/answers";
import { useChat } from "../../state/chat";
import type { FormField, Question } from "../../wire";
import { Decide } from "../Decide";
import { land, useCard } from "../focus";
import { byWords } from "./facts";
import { Unused } from "./Typing";

type Answers = Question["answers"];
type Answer = Answers[string];

/** Up to this many choices are all on show. */
const FEW = 6;
const INPUT_TYPES = { email: "email", uri: "url", date: "date", "date-time": "datetime-local" } as const;

export function QuestionForm({ question }: { question: Question }) {
  const chat = useChat();
  if (question.state === "pending") return <Open question={question} />;
  return (
    <>
      <Settled question={question} />
      <Unused request={question.id} text={unused(question, typedIn(chat, question.id).value?.answers)} />
    </>
  );
}

/** What this person typed, if the form was settled some other way. */
function unused({ fields, answers }: Question, typed: Answers = {}): string {
  const differs = ({ name, options, kind }: FormField) =>
    !options.length &&
    kind !== "boolean" &&
    Object.hasOwn(typed, name) &&
    typed[name] &&
    typed[name] !== `${answers[name]}`;
  return fields
    .filter(differs)
    .map(({ name, label }) => `${label}: ${typed[name]}`)
    .join("\n");
}

function defaultsOf(fields: FormField[]): Answers {
  const initial = ({ kind, default: given }: FormField) => given ?? (kind === "boolean" ? false : "");
  return Object.fromEntries(fields.map((field) => [field.name, initial(field)]));
}

function Open({ question: { id, message, fields } }: { question: Question }) {
  const chat = useChat();
  const card = useCard<HTMLFormElement>();
  const typed = typedIn(chat, id);
  const answers = { ...defaultsOf(fields), ...typed.value?.answers };
  const [sent, setSent] = useState(false);
  const [problem, setProblem] = useState("");
  const disabled = sent || !chat.usable.value;

  async function answer(answers: Answers | null) {
    land(card.current as HTMLElement); // a disabled button would drop the focus
    setSent(true);
    await chat.request("answer_question", { question: id, answers }).then(
      () => keepTyped(chat, id, {}),
      (error: Error) => {
        setProblem(error.message);
        setSent(false);
      },
    );
  }

  function submit(event: Event) {
    event.preventDefault();
    const given = ({ name, kind, format }: FormField) => {
      const value = answers[name] ?? "";
      // The kernel may be in another time zone.
      if (value && format === "date-time") return [name, new Date(String(value)).toISOString()];
      return [name, value !== "" && (kind === "number" || kind === "integer") ? Number(value) : value];
    };
    void answer(Object.fromEntries(fields.map(given)));
  }

  return (
    <form ref={card} class="card asking question" aria-label={message} onSubmit={submit}>
      <b class="plain" dir="auto">
        {message}
      </b>
      {fields.map((field) => (
        <Field
          key={field.name}
          field={field}
          value={answers[field.name] ?? ""}
          set={(value) => keepTyped(chat, id, { answers: { ...typed.peek()?.answers, [field.name]: value } })}
        />
      ))}
      {problem && (
        <p class="refused" role="alert">
          {problem}
        </p>
      )}
      <div class="choices">
        <Decide type="submit" class="button primary" disabled={disabled}>
          Answer
        </Decide>
        <Decide disabled={disabled} onClick={() => answer(null)}>
          Decline
        </Decide>
      </div>
    </form>
  );
}

function bounds({ kind, minimum, maximum }: FormField): string {
  const range = [minimum !== null && `at least ${minimum}`, maximum !== null && `at most ${maximum}`].filter(Boolean);
  if (!range.length) return "";
  const words = range.join(" and ");
  return kind === "multiselect" ? `Choose ${words}.` : `Enter ${words}${kind === "text" ? " characters" : ""}.`;
}

function Field({ field, value, set }: { field: FormField; value: Answer; set(value: Answer): void }) {
  const { name, label, description, kind, options, required } = field;
  const about = [description, bounds(field), field.pattern && `It must match ${field.pattern}`].filter(Boolean);
  const hint = about.length > 0 && <span class="dim plain">{about.join(" ")}</span>;
  const described = options.some((option) => option.description);
  if (kind === "boolean") {
    return (
      <label class="tick">
        <input type="checkbox" checked={value === true} onChange={({ currentTarget }) => set(currentTarget.checked)} />
        <span>
          {label} {hint}
        </span>
      </label>
    );
  }
  if (kind === "multiselect" || (kind === "select" && (options.length <= FEW || described))) {
    const chosen = Array.isArray(value) ? value : [value];
    const toggled = (option: string) =>
      options.map(({ value }) => value).filter((value) => chosen.includes(value) !== (value === option));
    return (
      <fieldset class="question-field">
        <legend>{label}</legend>
        {hint}
        {options.map((option) => (
          <label key={option.value} class="tick">
            <input
              {...(kind === "select" ? { type: "radio", required } : { type: "checkbox" })}
              name={`field ${name}`}
              checked={chosen.includes(option.value)}
              onChange={() => set(kind === "select" ? option.value : toggled(option.value))}
            />
            <span>
              {option.label} {option.description && <span class="dim plain">{option.description}</span>}
            </span>
          </label>
        ))}
      </fieldset>
    );
  }
  const onInput = ({ target }: Event) => set((target as HTMLInputElement).value);
  const common = { class: "field", required, value: String(value), onInput };
  const range = { min: field.minimum ?? undefined, max: field.maximum ?? undefined };
  const textual = {
    type: (field.format ? INPUT_TYPES[field.format] : "text") as "text",
    pattern: field.pattern ? `.*(?:${field.pattern}).*` : undefined, // a schema's pattern may match anywhere
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: each branch below is one
    <label class="question-field">
      {label}
      {hint}
      {kind === "select" ? (
        <select {...common}>
          <option value="">Choose…</option>
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      ) : kind === "text" ? (
        <input {...common} {...textual} dir="auto" />
      ) : (
        <input {...common} {...range} type="number" step={kind === "integer" ? 1 : "any"} />
      )}
    </label>
  );
}

function Settled({ question: { message, fields, answers, state, by } }: { question: Question }) {
  const who = byWords(useChat(), by);
  const words = ({ options }: FormField, answer: Answer): string => {
    if (typeof answer === "boolean") return answer ? "Yes" : "No";
    const label = (value: string | number) => options.find((option) => option.value === value)?.label ?? value;
    return (Array.isArray(answer) ? answer : [answer]).map(label).join(", ");
  };
  const verdict = state === "answered" ? "Answered" : state === "declined" ? "Declined" : "Not answered";
  return (
    <div class="card question">
      <p class="plain" dir="auto">
        {message}
      </p>
      {fields
        .filter(({ name }) => Object.hasOwn(answers, name))
        .map((field) => (
          <p key={field.name} class="plain">
            <span class="dim">{field.label}:</span> {words(field, answers[field.name] as Answer)}
          </p>
        ))}
      {(who || state !== "answered" || !fields.length) && <p class="dim">{verdict + who}</p>}
    </div>
  );
}
