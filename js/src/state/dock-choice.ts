/** Whether this person wants a chat docked. It is kept in their browser, so it moves nobody else's. */

import { signal } from "@preact/signals";
import { watchFile } from "../hosts/document";
import { type Model, openDocument } from "../hosts/model";
import { stash, stashed } from "../hosts/stash";

export class DockChoice {
  readonly wanted = signal(false);
  private key = "";

  constructor(private readonly model: Model) {}

  /** Returns how to stop. */
  start(): () => void {
    const { model } = this;
    const keyIn = (path?: string) => `dock:${path}|${model.get("_key")}`;
    this.key = keyIn(openDocument(model)?.path);
    // A click outranks `dock=` for as long as that says what it did at the time.
    const overruled = stashed<boolean>(this.key, "localStorage");
    this.choose(model.get("dock") !== (overruled === model.get("dock")));
    const follow = () => this.choose(model.get("dock"));
    model.on("change:dock", follow);
    const stopWatching = watchFile(model, (path) => {
      if (keyIn(path) === this.key) return;
      stash(this.key, null, "localStorage");
      this.key = keyIn(path);
      this.choose(this.wanted.peek());
    });
    return () => {
      model.off("change:dock", follow);
      stopWatching();
    };
  }

  choose(docked: boolean): void {
    const inCode = this.model.get("dock");
    stash(this.key, docked === inCode ? null : inCode, "localStorage");
    this.wanted.value = docked;
  }
}
