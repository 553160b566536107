/** The message that this person is writing. Whatever goes wrong with sending it, it comes back here. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { count, megabytes } from "../format";
import { randomId } from "../hosts/identity";
import { offerFocus } from "../hosts/keys";
import { stash, stashed } from "../hosts/stash";
import type { Attachment, NearMiss, Pointer } from "../wire";
import { Address } from "./address";
import type { Chat } from "./chat";

export interface Content {
  text: string;
  attachments: Attachment[];
}

interface Sent extends Content {
  id: string;
}

interface Stashed extends Content {
  inDoubt?: Sent[];
}

interface Loading {
  label: string;
  attached: Promise<boolean>;
}

const NAMED = /(?<![^\s([,;，。、：（])#([\p{L}\p{N}_]+)/gu;
const STASH_AFTER_MS = 500;
const STASHED_ATTACHMENT_CHARS = 200_000; // the page's storage is small, and JupyterLab needs it too
const ENCODING_ALLOWANCE = 1.4; // base64 adds a third to the largest upload

export class Draft {
  readonly text = signal("");
  readonly attachments = signal<Attachment[]>([]);
  readonly loading = signal<Loading[]>([]);
  /** Sent, but not yet taken by the kernel. */
  readonly underway = signal<Sent[]>([]);
  readonly empty = computed(
    () => !/\S/.test(this.text.value) && !this.attachments.value.length && !this.loading.value.length,
  );
  /** The #words for which the kernel last sent the draft back. */
  readonly misses = signal<NearMiss[]>([]);
  /** The list of personas is open. */
  readonly choosing = signal(false);
  readonly address: Address;
  input: HTMLTextAreaElement | null = null;
  /** Put back with no word from the kernel. Each is taken out again if it turns out to have arrived. */
  private readonly inDoubt = signal<Sent[]>([]);
  private stashing?: ReturnType<typeof setTimeout>;
  private missedSteer = false;
  private stashKey: string | null = null;

  /** `pointer` gives the cell that a message would point to. */
  constructor(
    private readonly chat: Chat,
    private readonly pointer: () => Pointer | null,
  ) {
    this.address = new Address(chat, this.text);
  }

  /** Returns how to stop. */
  start(): () => void {
    const keep = () => this.keep();
    addEventListener("pagehide", keep);
    const stops = [
      this.address.follow(),
      effect(() => {
        const key = this.chat.state.draft_key.value;
        const kept = key && !this.stashKey && stashed<Stashed>(`draft:${key}`);
        if (this.stashKey) {
          stash(`draft:${this.stashKey}`, null); // the key changes with the notebook's name
          this.keepSoon();
        }
        this.stashKey = key;
        if (!kept) return;
        this.putBack(kept);
        this.inDoubt.value = kept.inDoubt ?? [];
      }),
      effect(() => {
        const { state, transcript } = this.chat;
        for (const sent of this.inDoubt.value) {
          const known = [...state.queue.value, ...transcript.entries.value];
          if (known.some(({ id }) => id === sent.id)) untracked(() => this.takeOut(sent));
        }
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      removeEventListener("pagehide", keep);
      keep();
    };
  }

  focus(): void {
    this.input?.focus({ preventScroll: true });
  }

  /** The input holds the text, so typing needs no render. */
  typed(text: string): void {
    this.text.value = text;
    this.keepSoon();
  }

  write(text: string): void {
    if (this.input) this.input.value = text;
    this.typed(text);
  }

  /** A mention would outrank the pick, so it gives way. */
  pick(persona: string | null): void {
    const text = this.address.unaddressed(this.text.peek());
    if (text !== this.text.peek()) this.write(text);
    void this.address.pick(persona);
    offerFocus(this.input);
  }

  attach(label: string, making: Promise<Attachment>): void {
    const attached = making.then(
      (made) => {
        this.attachments.value = [...this.attachments.peek().filter((other) => !same(made, other)), made];
        this.keepSoon();
        return true;
      },
      // Several files may fail at once, and each must be named.
      (error: Error) =>
        this.refuse([...new Set([...(this.chat.problem.peek()?.split("\n") ?? []), error.message])].join("\n")),
    );
    const loading = { label, attached: attached.finally(() => remove(this.loading, loading)) };
    this.loading.value = [...this.loading.peek(), loading];
  }

  detach(attachment: Attachment): void {
    remove(this.attachments, attachment);
    this.keepSoon();
  }

  /** Those of `misses` that the text still has. */
  missed(): NearMiss[] {
    const misses = this.misses.value;
    return misses.length ? misses.filter((miss) => this.fixed([miss]) !== this.text.value) : misses;
  }

  sendFixed(): Promise<void> {
    this.write(this.fixed(this.misses.peek()));
    return this.sendAgain(false);
  }

  /** After `misses`, in the way that it was first sent. */
  sendAgain(asIs: boolean): Promise<void> {
    return this.send(asIs, this.missedSteer);
  }

  private fixed(misses: NearMiss[]): string {
    const text = this.text.value;
    return text.replace(NAMED, (whole, word: string, position: number) => {
      const meant = misses.find(({ typed }) => typed === word)?.meant;
      return meant && !this.address.inCode(text, position) ? `#${meant}` : whole;
    });
  }

  /** Into the running turn, if there is one. */
  steer(): Promise<void> {
    return this.send(false, this.address.working.peek().length > 0);
  }

  /** `asIs` sends a #word even if it is nearly a variable's name. */
  async send(asIs = false, steers = false): Promise<void> {
    const [loading, pointer] = [this.loading.peek(), this.pointer()];
    if (loading.length && (await Promise.all(loading.map(({ attached }) => attached))).includes(false)) return;
    if (this.empty.peek()) return;
    const content = { id: randomId(), text: this.text.peek(), attachments: this.attachments.peek() };
    const delivery = this.deliver(content, pointer, asIs, steers);
    batch(() => {
      this.write("");
      this.attachments.value = [];
      this.underway.value = [...this.underway.peek(), content];
    });
    if (!(await delivery)) {
      this.putBack(content);
      if (this.chat.connection.lost.peek()) this.inDoubt.value = [...this.inDoubt.peek(), content];
    }
    remove(this.underway, content);
    this.keepSoon();
    this.keep();
  }

  private async deliver(
    { id, ...content }: Sent,
    pointer: Pointer | null,
    asIs: boolean,
    steers: boolean,
  ): Promise<boolean> {
    const { chat, address } = this;
    if (!chat.ready.peek()) await connected(chat);
    const to = address.recipients(content.text);
    const several = chat.state.mention_only.peek();
    if (chat.ready.peek()) {
      const excess = this.excess(content);
      if (excess) return this.refuse(excess);
      if (!to.length && !several) {
        this.choosing.value = true;
        return false;
      }
    }
    const [active, picked] = [address.chosen.peek(), address.picked.peek()];
    const sent = chat.request("send", { ...content, message: id, pointer, active, picked, as_is: asIs, steers }).then(
      ({ misses }) => {
        if (misses.length) [this.misses.value, this.missedSteer] = [misses, steers];
        return !misses.length;
      },
      (error: Error) => this.refuse(error.message),
    );
    batch(() => {
      this.misses.value = [];
      chat.problem.value = null;
      address.picked.value = false;
      address.chosen.value = to.at(-1) ?? active;
    });
    if (await sent) return true;
    address.chosen.value = active;
    address.picked.value = picked;
    return false;
  }

  /** Checked here because a message that is too large drops the connection. */
  private excess(content: Content): string | null {
    const { message_chars, upload_bytes } = this.chat.state.limits.peek();
    let characters = content.text.length;
    if (characters > message_chars) characters -= content.text.match(/[\ud800-\udbff]/g)?.length ?? 0;
    if (characters > message_chars) {
      const sizes = `${count(characters)} characters and the limit is ${count(message_chars)}`;
      return `The message has ${sizes}. Save it as a file and name the file instead.`;
    }
    const size = new TextEncoder().encode(JSON.stringify(content)).length / ENCODING_ALLOWANCE;
    if (size <= upload_bytes) return null;
    const sizes = `${megabytes(size)} and the limit is ${megabytes(upload_bytes)}`;
    return `With its attachments the message is ${sizes}. Send some of them in another message.`;
  }

  private refuse(reason: string): false {
    this.chat.problem.value = reason;
    return false;
  }

  putBack({ text, attachments }: Content): void {
    this.write([text, this.text.peek()].filter(Boolean).join("\n"));
    this.attachments.value = [...attachments, ...this.attachments.peek()];
  }

  private takeOut(sent: Sent): void {
    remove(this.inDoubt, sent);
    if (sent.text) this.write(`\n${this.text.peek()}\n`.replace(`\n${sent.text}\n`, "\n").slice(1, -1));
    for (const own of this.attachments.peek()) if (sent.attachments.some((one) => same(one, own))) this.detach(own);
  }

  private keepSoon(): void {
    this.stashing ??= setTimeout(() => this.keep(), STASH_AFTER_MS);
  }

  private keep(): void {
    if (this.stashing === undefined) return; // an untouched view must not overwrite another view's draft
    clearTimeout(this.stashing);
    this.stashing = undefined;
    const size = ({ text, image }: Attachment) => text.length + (image?.data.length ?? 0);
    const light = (all: Attachment[]) => all.filter((each) => size(each) < STASHED_ATTACHMENT_CHARS);
    // What the kernel has not taken yet may never reach it.
    const all = [...this.underway.peek(), { text: this.text.peek(), attachments: this.attachments.peek() }];
    const attachments = light(all.flatMap((each) => each.attachments));
    const text = all.flatMap(({ text }) => text || []).join("\n");
    const inDoubt = [...this.underway.peek(), ...this.inDoubt.peek()]
      .map((sent) => ({ ...sent, attachments: light(sent.attachments) }))
      .filter((sent) => text.includes(sent.text));
    const content = /\S/.test(text) || attachments.length ? { text, attachments, inDoubt } : null;
    if (this.stashKey) stash(`draft:${this.stashKey}`, content);
  }
}

function same(one: Attachment, other: Attachment): boolean {
  return one.text === other.text && one.image?.data === other.image?.data;
}

function remove<T>(list: { value: T[] }, item: T): void {
  list.value = list.value.filter((other) => other !== item);
}

/** Until the kernel has answered, nothing is known of the roster or the limits. */
export function connected({ ready, connection }: Chat): Promise<void> {
  return new Promise((resolve) => {
    effect(function () {
      if (!ready.value && !connection.lost.value) return;
      this.dispose();
      resolve();
    });
  });
}
