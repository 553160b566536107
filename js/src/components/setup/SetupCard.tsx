import { type Signal, useSignal } from "@preact/signals";
import { Download, ExternalLink } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { SetupNeeds, SignInMethod } from "../../wire";
import { Frame, Problem } from "./Frame";
import { Methods } from "./Methods";
import { Progress } from "./Progress";
import { Withheld } from "./Withheld";
import "./setup.css";

/** Installs the persona's agent or signs in to it. Renders nothing when there is nothing to set up. */
export function SetupCard({ persona }: { persona: string }) {
  const { state } = useChat();
  // It outlasts an attempt. Were the field to close after a wrong key, the next would be pasted into the message.
  const keyed = useSignal<SignInMethod | null>(null);
  const progress = state.setup.value.find((job) => job.persona === persona);
  const member = state.personas.value.find(({ name }) => name === persona);
  if (progress) return <Progress progress={progress} />;
  const standing = state.offers.value.find(({ name }) => name === persona)?.state;
  const failure = member?.failure;
  // A sign-in that was last seen to be missing may have been made since, so only the agent's own word counts.
  if (failure?.kind === "sign_in") return <Needs key={failure.message} persona={persona} keyed={keyed} />;
  if (member && standing === "not_installed") return <Needs key="install" persona={persona} why={failure?.message} />;
  return null;
}

interface NeedsProps {
  persona: string;
  /** Given for a sign-in: the method whose key is being asked for. */
  keyed?: Signal<SignInMethod | null>;
  why?: string;
}

function Needs({ persona, keyed, why }: NeedsProps) {
  const chat = useChat();
  const [needs, setNeeds] = useState<SetupNeeds | null>(null);
  const describe = () =>
    chat.request("describe_setup", { persona }).then(setNeeds, (error: Error) => {
      chat.problem.value = error.message;
    });
  useEffect(() => void describe(), []);
  if (!needs) return null;

  // Quick work can be over before the kernel has told us that it began.
  const attempt = (work: Promise<unknown>) => work.then(describe);
  const start = (work: "install" | "check_setup") => (click: MouseEvent) =>
    click.detail < 2 && attempt(chat.act(work, { persona }));
  const check = (
    <button type="button" class="setup-quiet" onClick={start("check_setup")}>
      Check again
    </button>
  );
  if (keyed) {
    return (
      <Frame
        persona={persona}
        title={needs.other_models.length ? `Choose ${persona}'s model` : `Sign in to ${persona}`}
        aside={check}
      >
        <Problem text={needs.problem} />
        <Methods persona={persona} needs={needs} asking={keyed} attempt={attempt} />
        <Withheld persona={persona} />
      </Frame>
    );
  }
  return (
    <Frame persona={persona} title={`${persona} is not installed`} aside={check}>
      <Problem text={needs.problem} />
      <div class="setup-line">
        <p class="setup-words grow">
          {needs.plan || (needs.installer_page ? "It has an installer of its own. Run that, then check again." : why)}
        </p>
        {needs.plan && (
          <button type="button" class="button primary" onClick={start("install")}>
            <Download />
            Install
          </button>
        )}
        {needs.installer_page && (
          <a class="button primary" href={needs.installer_page} target="_blank" rel="noopener noreferrer">
            Get {persona}
            <ExternalLink />
          </a>
        )}
      </div>
    </Frame>
  );
}
