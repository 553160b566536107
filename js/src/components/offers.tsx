/** The personas that a person can turn to, worded the same wherever they are listed. */

import type { Chat } from "../state/chat";
import type { Offer } from "../wire";
import { Avatar } from "./Avatar";
import type { Choice } from "./Listbox";

const STATES: Record<Offer["state"], string> = {
  ready: "Ready",
  needs_sign_in: "Needs sign-in",
  not_installed: "Not installed",
};

/** Those not in the chat yet, the readiest first. */
export function newcomers({ state }: Chat): (Choice & { ready: boolean })[] {
  const order = Object.keys(STATES);
  return state.offers.value
    .filter((offer) => !state.personas.value.some(({ name }) => name === offer.name))
    .sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state))
    .map(({ name, description, state }) => ({
      ...named(name),
      description,
      note: STATES[state],
      ready: state === "ready",
    }));
}

export function everyone(chat: Chat): Choice[] {
  return [
    ...chat.state.personas.value.map(({ name }) => ({ ...named(name), group: "In this chat" })),
    ...newcomers(chat).map((choice) => ({ ...choice, group: "Add to this chat" })),
  ];
}

function named(name: string): Choice {
  return { value: name, name, icon: <Avatar name={name} /> };
}
