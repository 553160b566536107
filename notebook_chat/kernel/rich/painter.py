"""A program that makes pictures of charts, each with its library's own exporter, cut off from the network.

It reads lines of JSON, `[library, source]`, and answers each with `[PNG as base64, note]`.
"""

import base64
import faulthandler
import io
import json
import os
import re
import shutil
import sys
from importlib import import_module
from typing import Any
from xml.etree import ElementTree

_LONGEST_SIDE = 1600
_MOST_GUIDES = 8
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-background-networking"]
_POLICY = "default-src data: blob: 'unsafe-inline'; script-src file: blob: 'unsafe-inline' 'unsafe-eval'"
_WITHIN = re.compile(r"#|data:image/(png|jpeg|gif|webp);")
_FONTS = re.compile(r"\bfont(-family)?\s*:[^;]+")
_LINKED = "(Images that it links to are left out of the picture.)"

Picture = tuple[bytes, str]  # with a note


def svg(source: str) -> Picture:
    root, note = ElementTree.fromstring(source), ""
    for element in root.iter():
        for name, address in list(element.attrib.items()):
            if name.endswith("href") and not _WITHIN.match(address):  # the renderer would fetch it, or read the file
                del element.attrib[name]
                note = note if element.tag.endswith("}a") else _LINKED
        if fonts := element.get("font-family"):  # words in a font that is not installed would vanish
            element.set("font-family", f"{fonts}, sans-serif")
        if style := element.get("style"):
            element.set("style", _FONTS.sub(r"\g<0>, sans-serif", style))
    root.set("font-family", root.get("font-family", "sans-serif"))
    root.set("style", f"background-color:white;{root.get('style', '')}")
    sides = [float(side[0]) for name in ("width", "height") if (side := re.match(r"\d+", root.get(name, "")))]
    sides = sides or [float(side) for side in root.get("viewBox", "").replace(",", " ").split()[2:]]
    scale = min(1.5, _LONGEST_SIDE / max([1, *sides]))
    return import_module("vl_convert").svg_to_png(ElementTree.tostring(root, "unicode"), scale=scale), note


def vega(source: str) -> Picture:
    convert = import_module("vl_convert")
    is_lite = "/vega/" not in json.loads(source).get("$schema", "")
    drawn = (convert.vegalite_to_svg if is_lite else convert.vega_to_svg)(source, allowed_base_urls=[])
    # Vega labels its axes and legends for screen readers, with what they came to hold.
    guides = dict.fromkeys(
        f"As drawn: {element.get('aria-label', '')[:300]}"
        for element in ElementTree.fromstring(drawn).iter()
        if element.get("aria-roledescription") in ("axis", "legend")
    )
    png, note = svg(drawn)
    return png, "\n".join([*list(guides)[:_MOST_GUIDES], note]).strip()


def plotly(source: str) -> Picture:
    kaleido, chromium = import_module("kaleido"), import_module("choreographer.browsers").Chromium

    class Offline(chromium):  # type: ignore[misc, valid-type]
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), *_OFFLINE]

    page = kaleido.PageGenerator(mathjax=False)
    page.header += f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    figure = json.loads(source)
    layout = figure.get("layout", {})
    width, height = layout.get("width") or 700, layout.get("height") or 450
    size = {"format": "png", "width": width, "height": height, "scale": min(1, _LONGEST_SIDE / max(width, height))}
    linked = any(not _WITHIN.match(image.get("source", "#")) for image in layout.get("images", []))
    png = kaleido.calc_fig_sync(figure, size, kopts={"page_generator": page, "browser_cls": Offline})
    return png, _LINKED if linked else ""


def bokeh(source: str) -> Picture:
    with import_module("playwright.sync_api").sync_playwright() as playwright:
        found = [playwright.chromium.executable_path, *map(shutil.which, ("chromium", "chromium-browser"))]
        program = os.getenv("BROWSER_PATH") or next((path for path in found if path and os.path.exists(path)), None)
        if not program:
            raise LookupError("Playwright has no Chromium")
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        os.environ["BOKEH_SIMPLE_IDS"] = "no"  # or new models would take the ids of those that are read
        import_module("bokeh.plotting")  # which defines the models
        document = import_module("bokeh.document").Document.from_json(json.loads(source))
        export = import_module("bokeh.io.export").get_screenshot_as_png
        image = export(document, driver=browser.new_context(offline=True))
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue(), _LINKED if re.search(r'"name":"(ImageURL|TileRenderer)"', source) else ""


def _answer(library: str, source: str) -> Any:
    try:
        png, note = {"svg": svg, "vega": vega, "plotly": plotly, "bokeh": bokeh}[library](source)
    except Exception as error:
        why = " ".join(str(error).split()).partition(". ")[0][:160].rstrip(".") or type(error).__name__
        return "", f"(No picture was made: {why}.)"
    return base64.b64encode(png).decode(), note


def main() -> None:
    faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)  # the kernel may be gone by then
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # the libraries may print
        for line in sys.stdin:
            print(json.dumps(_answer(*json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
