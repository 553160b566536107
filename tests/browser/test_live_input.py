"""What a person can bring to a message: references, files, images and errors."""

import base64
import io

from PIL import Image
from playwright.sync_api import expect

from tests.support.scripted import until

SALES = "import pandas as pd\nsales = pd.DataFrame({'amount': [1204.5, 7]})\nprint('made' + ' it')"
PASTE_NOISE = """async input => {
  const canvas = new OffscreenCanvas(2400, 1700), pixels = new ImageData(2400, 1700);
  pixels.data.forEach((_, index) => pixels.data[index] = index % 4 == 3 ? 255 : Math.random() * 256);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  const file = new File([await canvas.convertToBlob()], "noise.png", {type: "image/png"}), data = new DataTransfer();
  data.items.add(file);
  input.dispatchEvent(new ClipboardEvent("paste", {clipboardData: data, bubbles: true, cancelable: true}));
  return file.size;
}"""


def chip(chat, text):
    return chat.root.get_by_role("list", name="Attachments").get_by_title("See what will be sent").filter(has_text=text)


def pick_file(nb, chat, name, content):
    with nb.page.expect_file_chooser() as chooser:
        chat.button("Attach files").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def test_a_chip_shows_exactly_what_is_sent(notebook):
    nb = notebook(SALES, "Chat(bot())", "sales['amuont']")
    (nb.folder / "data").mkdir()
    (nb.folder / "data/prices.csv").write_text("item,price\ntea,3\n")
    for index in range(3):
        nb.run(index)
    chat, shown = nb.chat(), []
    references = {"sal": "DataFrame 2 × 1", "pri": "data/prices.csv", "cell1": "Cell 1", "err": "Last error"}
    for query, entry in references.items():
        chat.input.press_sequentially(f" #{query}")
        chat.root.get_by_role("option").filter(has_text=entry).click()
        chip(chat, entry.removeprefix("data/")).click()
        shown.append(chat.root.get_by_role("dialog").locator("pre").text_content())
        chat.root.get_by_role("dialog").press("Escape")
    chat.input.press("Enter")
    (prompt,) = until(nb.agents.prompts)
    for text, content in zip(shown, ["1204.5", "tea,3", "made it", "KeyError: 'amuont'"], strict=True):
        assert content in text
        assert text in prompt


def test_files_and_large_images_are_attached_or_refused_with_the_draft_kept(notebook):
    nb = notebook("Chat(bot(), bot('Blind', '--no-images'))")
    nb.run(0)
    chat = nb.chat()
    chat.input.fill("my draft")
    pick_file(nb, chat, "huge.csv", bytes(7_000_000))
    expect(chat.root).to_contain_text("the limit is 6")
    pick_file(nb, chat, "März.csv", "\ufeffmonth;amount\r\nMärz;7\r\n".encode() * 200_000)
    assert chat.input.evaluate(PASTE_NOISE) > 12_000_000
    expect(chip(chat, "März.csv")).to_be_visible()
    expect(chip(chat, "noise.png")).to_be_visible()
    expect(chat.input).to_have_value("my draft")
    chat.input.press("Enter")
    (prompt,) = until(nb.agents.prompts)
    assert ">\nmonth;amount\nMärz;7\n" in prompt
    assert len(prompt) < 42_000
    path = prompt.partition("<file path='")[2].partition("'")[0]
    assert nb.value(f"len(open({path!r}).readlines())") == 400_000
    (image,) = [block for block in nb.agents.received("session/prompt")[0]["params"]["prompt"] if "data" in block]
    assert Image.open(io.BytesIO(base64.b64decode(image["data"]))).width == 2000

    chat.send("@Blind say ready")
    expect(chat.log.get_by_label("Reply from Blind")).to_contain_text("ready")
    chat.input.evaluate(PASTE_NOISE)
    expect(chip(chat, "noise.png")).to_be_visible()
    chat.send("@Blind look")
    expect(chat.root).to_contain_text("Blind takes no images")
    expect(chat.input).to_have_value("@Blind look")
    expect(chip(chat, "noise.png")).to_be_visible()
