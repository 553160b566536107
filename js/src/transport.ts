/** The comm. Commands that go unheard are sent again, a few times; changes are applied in order, or a snapshot is fetched. */

import { signal } from "@preact/signals";
import { bytes } from "./bytes";
import { watchFile } from "./hosts/document";
import { randomId, whoAmI } from "./hosts/identity";
import { type Model, openDocument } from "./hosts/model";
import type { Answers, Batch, Call, Calls, Commands, Envelope, KernelEvent, Person, Results, Snapshot } from "./wire";

export type Params<T extends keyof Commands> = Commands[T];
/** What the kernel can ask of this browser. */
export type Actions = { [T in keyof Calls]: (request: Calls[T]) => Answers[T] | Promise<Answers[T]> };

export interface Receiver {
  snapshot(snapshot: Snapshot): void;
  changes(changes: Batch["changes"]): void;
  /** Whether the kernel is at work, so that more is expected. */
  expecting(): boolean;
  /** A command is about to go. What the kernel should know first is sent now. */
  sending?(): void;
}

interface Pending {
  envelope: Envelope;
  resolve(result: never): void;
  reject(error: Error): void;
  timer?: ReturnType<typeof setTimeout>;
  heard: boolean;
  late: boolean;
  large: boolean;
  /** How often it has waited in vain to be heard. */
  waits: number;
  /** The newest command's id when this was last sent. An answer to a later one shows that this was lost. */
  sentBefore: number;
  lostOnce: boolean;
}

const STALL_MS = 1200;
const RESEND_MS = 8000;
const MOST_WAITS = 5;
const MOST_BYTES = 10_000_000; // Jupyter's server drops the socket at 10 MiB
const LARGE_BYTES = 100_000; // a proxy may drop it sooner
const SILENCE_MS = 5000;
const POLL = { soonest: 80, busy: 1000, idle: 5000 };

export class Connection {
  readonly me = signal<Person | null>(null);
  /** A command has gone unheard: a running cell is holding it back. */
  readonly stalled = signal(false);
  /** The kernel has been restarted or shut down, or the widget closed. */
  readonly lost = signal(false);

  private readonly view = randomId();
  private readonly pending = new Map<number, Pending>();
  private readonly answeredCalls = new Set<string>();
  private readonly closing = new AbortController();
  private lastId = 0;
  private views = 0;
  private seq: number | null = null; // null while a snapshot is on its way
  private early: Batch[] = [];
  private watchdog?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly model: Model,
    private readonly receiver: Receiver,
    private readonly actions: Actions,
  ) {
    const { signal } = this.closing;
    const onEvent = (event: KernelEvent) => this.receive(event);
    model.on("msg:custom", onEvent);
    signal.addEventListener("abort", () => model.off("msg:custom", onEvent)); // JupyterLab keeps closed models
    addEventListener("pagehide", () => this.tell("bye", {}), { signal });
    addEventListener("pageshow", ({ persisted }) => persisted && this.resync(), { signal });
    const kernel = model.widget_manager?.kernel;
    const onStatus = (_: unknown, status: string) => {
      if (/restarting|dead|terminating/.test(status)) this.close();
      else if (status === "connected") this.check();
    };
    for (const source of [kernel?.statusChanged, kernel?.connectionStatusChanged]) {
      source?.connect(onStatus);
      signal.addEventListener("abort", () => source?.disconnect(onStatus));
    }
    const onGone = () => this.close(); // all that VS Code says of a restart
    kernel?.disposed?.connect(onGone);
    signal.addEventListener("abort", () => kernel?.disposed?.disconnect(onGone));
    signal.addEventListener(
      "abort",
      watchFile(model, (notebook) => this.tell("notebook_changed", { notebook })),
    );
    void this.hello();
  }

  /** Count a showing of the chat. Returns how to end it. */
  show(): () => void {
    this.tell("showing", { views: ++this.views });
    return () => this.tell("showing", { views: --this.views });
  }

  /** Rejects with the kernel's own words when the command is refused. */
  async request<T extends keyof Commands>(type: T, params: Params<T>): Promise<Results[T]> {
    const me = this.me.peek() ?? (await whoAmI());
    this.me.value = me;
    if (this.lost.peek()) throw new Error("The kernel is gone. Run this cell again to resume the chat.");
    this.receiver.sending?.();
    const id = ++this.lastId;
    const command = { ...(params as object), type };
    const envelope = { view: this.view, id, person_id: me.id, person_name: me.name, command };
    const size = bytes(envelope);
    if (size > MOST_BYTES) throw new Error(`That is too large to send to the kernel: over ${MOST_BYTES / 1e6} MB.`);
    return new Promise((resolve, reject) => {
      const unsent = { heard: false, late: false, waits: 0, sentBefore: id, lostOnce: false };
      const pending: Pending = { envelope, resolve, reject, large: size > LARGE_BYTES, ...unsent };
      this.pending.set(id, pending);
      this.transmit(pending);
      this.wait(pending);
      this.watch(POLL.soonest);
    });
  }

  close(): void {
    if (this.lost.peek()) return;
    this.tell("bye", {});
    this.lost.value = true;
    this.stalled.value = false;
    this.closing.abort();
    clearTimeout(this.watchdog);
    for (const id of this.pending.keys()) this.settle(id)?.reject(new Error("The kernel is gone."));
  }

  private tell<T extends keyof Commands>(type: T, params: Params<T>): void {
    this.request(type, params).catch(() => {});
  }

  private async hello(): Promise<void> {
    const notebook = openDocument(this.model);
    const shared = Boolean(notebook?.model.collaborative);
    const greeting = { notebook: notebook?.path ?? null, shared, utc_offset: -new Date().getTimezoneOffset() };
    const snapshot = await this.request("hello", greeting).catch(() => null);
    if (!snapshot) {
      if (!this.lost.peek()) setTimeout(() => this.hello(), STALL_MS);
      return;
    }
    this.seq = snapshot.seq;
    this.receiver.snapshot(snapshot);
    for (const batch of this.early.splice(0)) this.apply(batch);
  }

  private resync(): void {
    if (this.seq === null) return;
    this.seq = null;
    void this.hello();
  }

  /** Also tells the kernel that this browser is still here. */
  private check(): void {
    this.request("ping", {}).then(
      ({ seq, known }) => this.seq !== null && (seq > this.seq || !known) && this.resync(),
      () => {},
    );
  }

  private receive(event: KernelEvent): void {
    if (this.lost.peek()) return;
    if (event.type === "batch") this.apply(event);
    else if (event.type === "roll_call") this.check();
    else if (event.view !== this.view) return;
    else if (event.type === "call") void this.carryOut(event);
    else if (event.type === "working") this.heard(event.id);
    else if (event.error === null) this.settle(event.id)?.resolve(event.result as never);
    else this.settle(event.id)?.reject(new Error(event.error));
    if (event.type === "outcome" && event.view === this.view) this.resendLost(event.id);
    this.watch(POLL.soonest);
  }

  private apply(batch: Batch): void {
    if (this.seq !== null && batch.seq > this.seq + 1) this.resync();
    if (this.seq === null) {
      this.early.push(batch);
    } else if (batch.seq > this.seq) {
      this.seq = batch.seq;
      this.receiver.changes(batch.changes);
    }
  }

  private async carryOut({ call: id, request }: Call): Promise<void> {
    if (this.answeredCalls.has(id)) return;
    this.answeredCalls.add(id);
    try {
      if (request.type === "run_cell") this.tell("begin_call", { call: id });
      await this.request("answer_call", { call: id, result: await this.run(request.type, request), error: null });
    } catch (error) {
      this.tell("answer_call", { call: id, result: null, error: error instanceof Error ? error.message : `${error}` });
    }
  }

  private run<T extends keyof Calls>(type: T, request: Calls[T]) {
    return this.actions[type](request);
  }

  private transmit(pending: Pending): void {
    pending.sentBefore = this.lastId;
    // Once the kernel has the command, its id is enough to ask for the answer again.
    this.post(pending.heard ? { ...pending.envelope, command: {} } : pending.envelope);
  }

  /** After the last wait it stays pending: a running cell may be holding it back. */
  private wait(pending: Pending): void {
    const again = () => {
      pending.late = !pending.heard && pending.envelope.command.type !== "cells_changed"; // nobody waits for that
      this.showStall();
      if (pending.large && !pending.heard) this.check();
      else this.transmit(pending);
      if (++pending.waits < MOST_WAITS) this.wait(pending);
    };
    clearTimeout(pending.timer);
    pending.timer = setTimeout(again, pending.heard ? RESEND_MS : Math.min(STALL_MS * 2 ** pending.waits, RESEND_MS));
  }

  private resendLost(answered: number): void {
    for (const [id, pending] of this.pending) {
      const unwatched = pending.waits >= MOST_WAITS || (pending.large && !pending.heard);
      if (!unwatched || answered <= pending.sentBefore) continue;
      if (pending.lostOnce) {
        this.settle(id)?.reject(new Error("That did not reach the kernel. It may be too large for this connection."));
      } else {
        Object.assign(pending, { lostOnce: true, waits: 0 });
        this.transmit(pending);
        this.wait(pending);
      }
    }
  }

  private heard(id: number): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    Object.assign(pending, { heard: true, late: false, waits: 0, lostOnce: false });
    this.wait(pending);
    this.showStall();
  }

  private settle(id: number): Pending | undefined {
    const pending = this.pending.get(id);
    clearTimeout(pending?.timer);
    this.pending.delete(id);
    this.showStall();
    return pending;
  }

  private showStall(): void {
    this.stalled.value = [...this.pending.values()].some(({ late }) => late);
  }

  /** Colab delivers only what is sent from a handler, so there we poll. Elsewhere a long silence may be a lost batch. */
  private watch(delay: number): void {
    clearTimeout(this.watchdog);
    if (this.model.get("_polling")) {
      this.watchdog = setTimeout(() => {
        this.post({ poll: true });
        this.watch(Math.min(delay * 1.3, this.pending.size || this.receiver.expecting() ? POLL.busy : POLL.idle));
      }, delay);
    } else if (this.receiver.expecting()) {
      this.watchdog = setTimeout(() => this.pending.size || this.check(), SILENCE_MS);
    }
  }

  private post(content: unknown): void {
    try {
      this.model.send(content);
    } catch {
      // The socket is down. The command is sent again, and the stall is shown.
    }
  }
}
