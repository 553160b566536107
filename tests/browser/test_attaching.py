import base64

from playwright.sync_api import expect

from tests.support.scripted import until
from tests.support.shell import alert, ask, chips, choose_files, dialog, start

DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")

# Noise cannot be compressed, so each of these is as large as an image gets after scaling.
DROP_NOISE = """async (chat, count) => {
  const dataTransfer = new DataTransfer();
  for (let n = 0; n < count; n++) {
    const canvas = new OffscreenCanvas(2000, 1500), pixels = new ImageData(2000, 1500);
    new Uint32Array(pixels.data.buffer).forEach((_, i, words) => words[i] = Math.random() * 2 ** 24 | 0xff000000);
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    const blob = await canvas.convertToBlob({type: "image/jpeg"});
    dataTransfer.items.add(new File([blob], `noise${n}.jpg`, {type: blob.type}));
  }
  chat.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def file(name, mime, content):
    return {"name": name, "mimeType": mime, "buffer": content}


def test_what_cannot_be_sent_is_refused_and_the_draft_stays(notebook):
    nb, chat = start(notebook, "chat = Chat(bot('Blind', '--no-images'), bot('Ada')); chat")
    ask(chat, "started")
    chat.input.fill("look at this")
    choose_files(chat, file("big.csv", "text/csv", b"1,2\n" * 1_750_000))
    expect(alert(chat, "big.csv is 7 MB and the limit is 6 MB")).to_be_visible()
    choose_files(chat, file("torn.png", "image/png", b"not an image"))
    expect(alert(chat, "torn.png cannot be read as an image")).to_be_visible()

    choose_files(chat, file("misnamed.png", "image/png", DOT))
    chips(chat).click()
    expect(dialog(chat).get_by_role("img", name="misnamed.png")).to_be_visible()
    chat.button("Close").click()
    chat.input.press("Enter")
    expect(alert(chat, "Blind takes no images")).to_be_visible()
    expect(chat.input).to_have_value("look at this")
    expect(chips(chat)).to_have_text(["misnamed.png · 1 × 1"])

    chat.pick("Persona", "Ada")
    chat.input.evaluate(DROP_NOISE, 4)
    expect(chips(chat)).to_have_count(5)
    chat.input.press("Enter")
    expect(alert(chat, "Send some of them in another message")).to_be_visible()
    for n in (1, 2, 3):
        chat.button(f"Remove noise{n}.jpg").click()
    chat.input.press("Enter")
    blocks = until(lambda: nb.agents.received("session/prompt", "Ada"))[0]["params"]["prompt"]
    images = [(block["mimeType"], base64.b64decode(block["data"])[:2]) for block in blocks if block["type"] == "image"]
    assert images == [("image/png", b"\x89P"), ("image/jpeg", b"\xff\xd8")]


def test_a_mistyped_name_keeps_the_draft_until_it_is_fixed_or_meant(notebook):
    nb, chat = start(notebook, "sales = [1]; chat = Chat(bot()); chat")
    chat.send("say #Sales and `#Sales` now")
    expect(chat.root.get_by_text("There is no variable Sales. Did you mean #sales?")).to_be_visible()
    expect(chat.input).to_have_value("say #Sales and `#Sales` now")
    assert nb.agents.prompts() == []
    chat.button("Send with #sales").click()
    assert until(nb.agents.prompts)[0].endswith("holds: int\n</variable>\nsay #sales and `#Sales` now")
    expect(chat.input).to_have_value("")

    chat.send("say #salse now")
    chat.button("Send as it is").click()
    assert until(lambda: nb.agents.prompts()[1:]) == ["say #salse now"]
    expect(chat.button("Send as it is")).to_be_hidden()
