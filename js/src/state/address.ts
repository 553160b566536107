/** Whom this person's next message is for. It mirrors the kernel's routing, which has the last word. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { PersonaState } from "../wire";
import type { Chat } from "./chat";

export class Address {
  /** The persona last mentioned or picked. */
  readonly chosen = signal<string | null>(null);
  /** Among several people, a pick addresses one message. */
  readonly picked = signal(false);
  readonly to: ReadonlySignal<string[]>;
  /** Whose controls are shown: the last of `to`. */
  readonly active: ReadonlySignal<string | null>;
  readonly persona: ReadonlySignal<PersonaState | undefined>;
  /** Those of `to` that are in a turn. */
  readonly working: ReadonlySignal<PersonaState[]>;
  private readonly pattern: ReadonlySignal<RegExp>;

  constructor(
    private readonly chat: Chat,
    text: ReadonlySignal<string>,
  ) {
    const { mention_pattern, personas } = chat.state;
    this.pattern = computed(() => new RegExp(mention_pattern.value, "gi"));
    // By way of a string, so that a keystroke that changes nothing here redraws nothing.
    const joined = computed(() => this.recipients(text.value).join("\n"));
    this.to = computed(() => (joined.value ? joined.value.split("\n") : []));
    this.active = computed(() => this.to.value.at(-1) ?? null);
    this.persona = computed(() => personas.value.find(({ name }) => name === this.active.value));
    this.working = computed(() =>
      personas.value.filter(({ name, in_turn }) => in_turn && this.to.value.includes(name)),
    );
  }

  /** Keeps up with Python, this person's other tabs and the roster. Returns how to stop. */
  follow(): () => void {
    const { state } = this.chat;
    let before = { active: null as string | null, roster: [] as string[], several: false };
    return effect(() => {
      const [active, several] = [state.active.value, state.mention_only.value];
      const roster = state.personas.value.map(({ name }) => name);
      let chosen = this.chosen.peek();
      if (active !== before.active && !(several && chosen)) chosen = active;
      if (chosen && before.roster.includes(chosen) && !roster.includes(chosen)) chosen = null;
      if (!chosen && roster.length === 1) chosen = roster[0] ?? null;
      if (several !== before.several || !chosen) this.picked.value = false;
      if (before.several && !several && chosen && chosen !== active)
        void this.chat.act("activate", { persona: chosen });
      this.chosen.value = chosen;
      before = { active, roster, several };
    });
  }

  recipients(text: string): string[] {
    const mentioned = this.mentions(text);
    if (mentioned.length) return mentioned;
    const chosen = this.chosen.value;
    return chosen && (this.picked.value || !this.chat.state.mention_only.value) ? [chosen] : [];
  }

  /** Null leaves the personas out, where several people are talking. */
  async pick(persona: string | null): Promise<void> {
    this.picked.value = persona !== null;
    if (persona === null) return;
    const before = this.chosen.peek();
    this.chosen.value = persona;
    if (!(await this.chat.act("activate", { persona }))) this.chosen.value = before;
  }

  /** `text` with the mentions it starts with dropped, and any others left as plain names. */
  unaddressed(text: string): string {
    let addressEnd = 0;
    const plain = text.replace(this.pattern.value, (whole, name: string | undefined, at: number) => {
      if (!name) return whole;
      if (/[^\s,:]/.test(text.slice(addressEnd, at))) return name;
      addressEnd = at + whole.length;
      return "";
    });
    return addressEnd ? plain.replace(/^[\s,:]+/, "") : plain;
  }

  inCode(text: string, position: number): boolean {
    const spans = [...text.matchAll(this.pattern.value)];
    return spans.some((span) => !span[1] && span.index <= position && position < span.index + span[0].length);
  }

  private mentions(text: string): string[] {
    if (!text.includes("@")) return [];
    const { offers, personas } = this.chat.state;
    const spelling = new Map([...offers.value, ...personas.value].map(({ name }) => [name.toLowerCase(), name]));
    const found = [...text.matchAll(this.pattern.value)].map((match) => spelling.get(match[1]?.toLowerCase() ?? ""));
    return [...new Set(found.filter((name) => name !== undefined))];
  }
}
