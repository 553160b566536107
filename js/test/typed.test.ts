import { signal } from "@preact/signals";
import { beforeEach, expect, test } from "vitest";
import type { Chat } from "../src/state/chat";
import { Draft } from "../src/state/draft";
import { Edits } from "../src/state/edits";
import { Transcript } from "../src/state/transcript";
import type { Attachment, Message } from "../src/wire";

const MESSAGE = { id: "m", parts: [] } as unknown as Message;

/** As after a reload: only the tab's storage is left of any earlier one. */
function openPage(key: string) {
  const state = { draft_key: signal(key), queue: signal([]) };
  const chat = { state, usable: signal(true), transcript: new Transcript() } as unknown as Chat;
  chat.transcript.reset([MESSAGE], 0);
  return openView(chat);
}

function openView(chat: Chat) {
  const draft = new Draft(chat, () => null);
  draft.address.follow = () => () => {};
  draft.input = document.body.appendChild(document.createElement("textarea"));
  const edits = new Edits(chat, draft);
  const stops = [draft.start(), edits.start()];
  return { chat, draft, edits, close: () => stops.map((stop) => stop()) };
}

beforeEach(() => sessionStorage.clear());

test("a draft and an edit follow a notebook that is renamed", () => {
  const { chat, draft, edits, close } = openPage("before");
  draft.write("a draft");
  edits.change("sent:m", { text: "an edit" });
  dispatchEvent(new Event("pagehide"));
  chat.state.draft_key.value = "after";
  close();
  const [renamed, namesake] = [openPage("after"), openPage("before")];
  expect([renamed.draft.text.value, renamed.edits.all.value]).toEqual(["a draft", { "sent:m": { text: "an edit" } }]);
  expect([namesake.draft.text.value, namesake.edits.all.value]).toEqual(["", {}]);
  for (const page of [renamed, namesake]) page.close();
});

test("a message that the kernel has not taken comes back after a reload", () => {
  const { draft, close } = openPage("key");
  draft.underway.value = [{ id: "lost", text: "sent", attachments: [] }];
  draft.write("next");
  close();
  expect(openPage("key").draft.text.value).toBe("sent\nnext");
});

test("an edit waits while a search shows other messages, and goes to the input once its own is let go", () => {
  const { chat, draft, edits } = openPage("key");
  edits.change("sent:m", { text: "an edit" });
  chat.transcript.excerpt.value = { entries: [], older: 0 };
  expect(draft.text.value).toBe("");
  chat.transcript.reset([], 1);
  expect([draft.text.value, edits.all.value]).toEqual(["an edit", {}]);
});

test("a picture that did arrive is taken out of the draft, and no blank line with it", () => {
  const { draft, close } = openPage("key");
  draft.underway.value = [{ id: "m", text: "", attachments: [{ text: "picture" } as Attachment] }];
  draft.write("one\n\ntwo");
  close();
  const after = openPage("key").draft;
  expect([after.text.value, after.attachments.value]).toEqual(["one\n\ntwo", []]);
});

test.each([0, 1])("of two views, only the one that an edit was typed in gets it back (%i)", (typing) => {
  const first = openPage("key");
  first.edits.change("sent:m", { text: "an" });
  const views = [first, openView(first.chat)];
  views[typing]?.edits.change("sent:m", { text: "an edit" });
  first.chat.transcript.reset([], 0);
  expect(views.map(({ draft }) => draft.text.value)).toEqual(["", ""].with(typing, "an edit"));
  for (const view of views) view.close();
});

test("an edit that is sent from one view does not turn up in another's input", () => {
  const { chat, edits } = openPage("key");
  edits.change("sent:m", { text: "an edit" });
  const other = openView(chat);
  edits.change("sent:m", { saving: true });
  chat.transcript.reset([], 0);
  edits.close("sent:m");
  expect([other.draft.text.value, other.edits.all.value]).toEqual(["", {}]);
});
