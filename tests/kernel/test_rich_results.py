"""What an agent is told of rich outputs, from real libraries in a real kernel."""

import base64
import json
import os
import re
import shutil

import psutil
import pytest

from notebook_chat import background
from notebook_chat.kernel import outputs
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, run, told
from tests.support.scripted import Agents, until
from tests.support.trap import serving_trap

SETUP = """
import altair as alt, bokeh.plotting as bk, numpy as np, pandas as pd, plotly.express as px, plotly.graph_objects as go
from IPython.display import *
df = pd.DataFrame({"n": [1, 2, 3], "amount": [1.5, 2.5, 9.0], "shop": list("xyx")})
df["day"] = pd.date_range("2024-01-01", periods=3)
chat = Chat(tool_bot(), kernel="auto")
"""
TEXTS = {
    "HTML('<h2>Total</h2><p>a_b &lt; 5<span style=\"display:none\">hidden</span> m<sup>2</sup>')": (
        "## Total\n\na_b < 5 m^2"
    ),
    "df.head(1).style.format({'amount': '{:.0%}'}).hide(['day', 'n'], axis=1).set_caption('Share')": (
        "Share\n| | amount | shop |\n|-|-|-|\n| 0 | 150% | x |"
    ),
    "df[['n']].style.hide().highlight_max()": (
        "| n |\n|-|\n| 1 |\n| 2 |\n| 3 |\n\n(The table's colours are left out of this text.)"
    ),
    "df.groupby(['shop', 'n']).agg({'amount': ['min', 'max']})": (
        "| | | amount | amount |\n| | | min | max |\n| shop | n | | |\n|-|-|-|-|\n"
        "| x | 1 | 1.5 | 1.5 |\n| x | 3 | 9.0 | 9.0 |\n| y | 2 | 2.5 | 2.5 |"
    ),
    "import polars; polars.DataFrame({'a': ['x|y']})": 'shape: (1, 1)\n\n| a |\n| str |\n|-|\n| "x\\|y" |',
    "from sklearn.linear_model import Ridge; Ridge(alpha=2)": "Ridge(alpha=2)",
    "JSON({'a': [1, 'é']})": '{"a": [1, "é"]}',
    "Markdown('**Done**')": "**Done**",
    "Math('x^2')": "$\\displaystyle x^2$",
    "Latex('Let $x$ be')": "Let $x$ be",
    "import sympy; sympy.sqrt(sympy.Symbol('x')) / 2": "sqrt(x)/2",
    "Image(url='plots/a.png')": "(An image at plots/a.png, not loaded.)",
    "IFrame('report.html', 1, 1)": "(An embedded page at report.html, not loaded.)",
    "Audio(np.ones(9), rate=8000)": "(Audio, which plays only in a cell.)",
    "Video(url='a.mp4')": "(A video at a.mp4, which plays only in a cell.)",
    "Javascript('alert(1)')": "(JavaScript, which runs only in a cell.)",
    "HTML('<b>Map</b><script>draw()</script>')": "**Map**\n\n(Its script runs only in a cell, and may show more.)",
    "display({'application/pdf': 'JVBERg=='}, raw=True)": "(A PDF, which shows only in a cell.)",
    "display({'model/x-odd': 'a'}, raw=True)": "(An output of type model/x-odd, which cannot be shown here.)",
}
CHARTS = {
    "px.scatter(df, x='day', y='amount', color='shop', facet_col='shop', title='Sales', log_y=True)": [
        'Plotly chart "Sales"',
        'x axis "day"; y axis "amount" (log)',
        'scatter (markers) "x": x: 2 values from 2024-01-01 to 2024-01-03; y: 2 values from 1.5 to 9',
        "shop=y",
    ],
    "px.histogram(df, x='amount').show()": ["histogram (count per bin; ranges are of the raw values)", "1.5 to 9"],
    "px.imshow(np.arange(6).reshape(2, 3)).show('colab')": ["heatmap", "z: 2 × 3 values from 0 to 5"],
    "px.pie(df, names='shop', values='n')": ["pie", 'labels: 3 values, 2 distinct: "x", "y"'],
    "bk.output_notebook(); p = bk.figure(title='Sales', x_axis_type='datetime', y_axis_label='EUR')\n"
    "p.line('day', 'amount', source=df, legend_label='All'); bk.show(p)": [
        'Bokeh chart\nPlot "Sales": x axis (datetime); y axis "EUR"',
        'Line "All": x (day): 3 values from 2024-01-01 to 2024-01-03; y (amount): 3 values from 1.5 to 9',
    ],
    "bk.output_notebook(); p = bk.figure(); p.multi_line([[1, 2], [3]], [[4, np.nan], [6]])\n"
    "p.image([np.eye(3)], 0, 0, 1, 1); bk.show(p)": [
        "ys: 3 values from 4 to 6, 1 missing",
        "image: 1 × 3 × 3 values from 0 to 1",
    ],
    "px.histogram(df, x='n', color='shop', cumulative=True, barnorm='percent')": ["cumulative", "scaled to 100%"],
    "px.area(df, x='n', y='amount', groupnorm='fraction')": ["scaled to 1"],
    "go.Figure(go.Waterfall(y=[5, 2, -1]))": ["waterfall (ranges are of the raw values)"],
    "bk.output_notebook(); import bokeh.models as bm; p = bk.figure(y_range=(10, 0)); p.line([1, 2], [3, 4])\n"
    "p.add_layout(bm.Span(location=3)); p.add_layout(bm.Label(x=1, y=1, text='Peak')); bk.show(p)": [
        "y axis (shown from 10 to 0)",
        'Annotations: Span at y 3, Label "Peak"',
    ],
    "alt.Chart(df).mark_line().encode(x='n', detail=['shop', 'day'])": ["detail: shop (3 values", "detail: day"],
    "bk.output_notebook(); from bokeh.transform import cumsum; p = bk.figure()\n"
    "p.wedge(0, 0, 1, cumsum('n', True), cumsum('n'), source=df); bk.show(p)": [
        "end_angle (n): raw field: 3 values from 1 to 3"
    ],
    "bk.figure()": ["Bokeh draws nothing", "show("],
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rich")
    # With no browser to be found, only Altair's charts get a picture.
    kernel = Kernel(folder, env={"BROWSER_PATH": str(folder / "none"), "PLAYWRIGHT_BROWSERS_PATH": str(folder)})
    kernel.agents = Agents(folder)
    kernel.run(SETUP)
    yield kernel
    kernel.run("chat.close()")
    kernel.close()


def answer(kernel, code):
    kernel.run(f"reply = chat.ask({run(code)!r})")
    return told(kernel.agents)


def pictures(kernel):
    blocks = [block for block in results(kernel.agents)[-1]["content"] if block["type"] == "image"]
    return [base64.b64decode(block["data"])[1:4] for block in blocks]


@pytest.mark.parametrize("code", TEXTS)
def test_rich_output_reaches_the_agent_as_its_content(kernel, code):
    assert answer(kernel, code) == TEXTS[code]


def test_a_wide_table_keeps_each_row_on_a_line_and_says_what_it_drops(kernel):
    text = answer(kernel, "pd.DataFrame(np.full((100, 20), 1234567.25)).add_prefix('column_')")
    assert all(f"column_{number} |" in text.split("\n")[0] for number in range(20))
    assert text.endswith("100 rows × 20 columns")
    text = answer(kernel, "HTML(pd.DataFrame({'a': range(5000)}).to_html())")
    assert "| 4999 | 4999 |" in text
    assert re.search(r"[\d,]+ (rows|characters)", text)


def test_summaries_of_models_and_arrays_are_readable(kernel):
    text = answer(kernel, "import statsmodels.formula.api as smf; smf.ols('amount ~ n', df).fit().summary()")
    assert "| n | 3.7500 |" in text
    assert answer(kernel, "import xarray; xarray.DataArray([1, 2], dims='x')").startswith("<xarray.DataArray (x: 2)>")


@pytest.mark.parametrize("code", CHARTS)
def test_a_chart_is_described(kernel, code):
    text = answer(kernel, code)
    assert [words for words in CHARTS[code] if words not in text] == [], text
    assert len(text) < 700


@pytest.mark.parametrize(
    ("code", "is_map"),
    [
        ("px.imshow(np.eye(2))", False),
        ("px.treemap(df, path=['shop'], values='n')", False),
        ("px.scatter_map(df, lat='n', lon='n')", True),
        ("px.density_map(df, lat='n', lon='n')", True),
        ("px.scatter_geo(df, lat='n', lon='n')", True),
        ("px.choropleth(df, locations='shop')", True),
    ],
)
def test_only_a_geographic_map_is_left_to_a_cell(kernel, code, is_map):
    assert ("loads from the network" in answer(kernel, code)) == is_map
    assert kernel.value("bool(reply.tool_calls[0].output[0].chart.spec)") != is_map


@pytest.mark.parametrize("renderer", ["default", "mimetype"])
def test_an_altair_chart_is_seen_and_its_raw_ranges_are_not_passed_off_as_drawn(kernel, renderer):
    text = answer(
        kernel,
        f"alt.renderers.enable({renderer!r}); base = alt.Chart(df).encode(x='shop')\n"
        "(base.mark_bar().encode(y='sum(amount)') + base.mark_point().encode(y='n')).properties(title='Sales')",
    )
    assert 'Vega-Lite chart "Sales"' in text
    assert "y: sum of amount (raw field: 3 values from 1.5 to 9)" in text
    assert "y: n (3 values from 1 to 3)" in text
    assert "values from 0 to 11" in text  # the axis as drawn
    assert pictures(kernel) == [b"PNG"]


def test_pictures_are_made_without_loading_anything(kernel):
    browser = os.getenv("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("kaleido needs a Chromium of the system's")
    with serving_trap() as trap:
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' width='90' height='40'><image href='{trap.url}/svg'/>"
        text = answer(
            kernel,
            f"""import os, unittest.mock
patch = unittest.mock.patch.dict(os.environ, BROWSER_PATH={browser!r}, PATH={os.environ["PATH"]!r}); patch.start()
display(SVG("{svg}<text y='20'>Start</text></svg>"))
display(alt.Chart('{trap.url}/data.json').mark_point().encode(x='a:Q'))
display(alt.Chart(pd.DataFrame({{'u': ['{trap.url}/mark.png']}})).mark_image(width=9, height=9).encode(url='u'))
px.bar(df, x='shop', y='n').add_layout_image(source='{trap.url}/logo.png', sizex=1, sizey=1).show()
bk.output_notebook(); p = bk.figure(); p.line([1, 2], [1, 2]); p.image_url(['{trap.url}/bokeh.png'], 1, 1)
bk.show(bk.gridplot([[p]]))
""",
        )
        kernel.run("patch.stop()")
        assert trap.requests == []
    assert 'An SVG drawing, with the words "Start"' in text
    assert f"{trap.url}/data.json" in text
    assert pictures(kernel) == [b"PNG"] * 4, text


def test_stopping_a_run_ends_the_making_of_its_pictures():
    def painters():
        return [child for child in psutil.Process().children() if "painter.py" in " ".join(child.cmdline())]

    endless = {"data": {"sequence": {"start": 0, "stop": 10**7}}, "mark": "point"}
    work = background.submit(outputs.as_finished_parts([{"data": {"application/vnd.vegalite.v6.json": endless}}]))
    [painter] = until(painters)
    work.cancel()
    until(lambda: not painter.is_running(), 20)


def test_stopping_while_pictures_are_made_keeps_what_the_code_showed(kernel):
    endless = {"data": {"sequence": {"start": 0, "stop": 10**7}}, "mark": "point"}
    code = f"print('Fitted'); display({{'application/vnd.vegalite.v6.json': {endless}}}, raw=True)"
    kernel.run(f"chat.post({run(code)!r})")
    process = psutil.Process(kernel.value("__import__('os').getpid()"))
    until(lambda: any("painter.py" in " ".join(child.cmdline()) for child in process.children()), 20)
    kernel.run("chat.stop()")
    until(lambda: kernel.value("chat.messages[-1].tool_calls[0].status") == "cancelled")
    shown = kernel.value("[part.text for part in chat.messages[-1].tool_calls[0].output]")
    assert shown == ["Fitted\n", "Vega-Lite chart\n- point"]


def test_a_huge_chart_is_described_and_stays_out_of_the_journal(kernel):
    text = answer(kernel, "go.Figure(go.Scatter(y=np.r_[-7, np.random.default_rng(0).random(400_000), np.nan]))")
    assert "400,002 values from -7 to" in text
    assert "1 missing" in text
    assert "too large to draw" in text
    assert kernel.value("len(reply.model_dump_json())") < 10_000


def test_exports_show_a_chart_s_description_and_only_json_holds_its_data(kernel):
    answer(kernel, "px.bar(df, x='shop', y='n', title='<img src=x onerror=1>![a](b)')")
    spec = kernel.value("reply.tool_calls[0].output[0].chart.spec")
    for suffix in ("html", "md", "ipynb", "json"):
        text = kernel.value(f"chat.export('chat.{suffix}').read_text()")
        assert "Plotly chart" in text
        assert (json.dumps(spec) in text) == (suffix == "json")
        assert suffix != "html" or "<img src=x" not in text
