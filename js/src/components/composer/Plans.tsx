import { ChevronRight, Circle, CircleCheck, CircleDot } from "lucide-preact";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { PersonaState } from "../../wire";

const ICONS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };
const STATES = { pending: "To do", in_progress: "In progress", completed: "Done" };

/** The plan of each persona at work, and the active persona's for as long as it is unfinished. */
export function Plans() {
  const personas = useChat().state.personas.value;
  const active = useView().draft.address.active.value;
  const pinned = personas.filter(({ name, status, plan }) =>
    status === "working" || status === "needs_you"
      ? plan.length
      : name === active && plan.some((step) => step.status !== "completed"),
  );
  return (
    <>
      {pinned.map((persona) => (
        <Plan key={persona.name} persona={persona} named={persona.name !== active || pinned.length > 1} />
      ))}
    </>
  );
}

function Plan({ persona: { name, plan }, named }: { persona: PersonaState; named: boolean }) {
  const done = plan.filter(({ status }) => status === "completed").length;
  const now = plan.find(({ status }) => status === "in_progress") ?? plan.find(({ status }) => status === "pending");
  return (
    <details class="pinned-plan">
      <summary>
        <ChevronRight size={13} />
        <span class="dim">{`${named ? `${name}'s plan` : "Plan"} ${done} of ${plan.length}`}</span>
        <bdi class="clip">{now?.text ?? "Done"}</bdi>
      </summary>
      <ol>
        {plan.map(({ text, status }, index) => {
          const Icon = ICONS[status];
          return (
            <li key={index} data-status={status}>
              <Icon size={13} role="img" aria-label={STATES[status]} />
              <bdi>{text}</bdi>
            </li>
          );
        })}
      </ol>
    </details>
  );
}
