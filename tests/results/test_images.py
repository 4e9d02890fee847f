import io
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ecots.results import drawing
from ecots.results.chart import BLUE, GREY, VERMILION, Chart
from ecots.results.figure import figure_of
from ecots.results.images import render, sketched
from ecots.results.layout import laid_out
from ecots.results.style import fallback_families

TABLE = pd.DataFrame({"time": 2000.0 + np.arange(8), "value": [3, 9, np.nan, 0, 40, 12, 7, 5]})


def samples(axes, table, log):
    drawing.draw_samples(axes, table["time"], table["value"], below=np.where(table["value"] == 3, 6, np.nan))
    axes.fill_between(table["time"], table["value"] / 2 + 1, 2 * table["value"] + 2, color=BLUE, alpha=0.2)
    if log:
        drawing.log_axis(axes)
    drawing.class_bands(axes, [10, 200], ["Good", "Fair", "Poor"])
    drawing.mark_events(axes, {"Works <b> $x$": 2003.5})


def bars(axes, table):
    axes.bar(table["time"], table["value"].fillna(1), width=0.4, color=BLUE, label="Bars")
    axes.vlines([1998], 1, 55, color=GREY)
    drawing.legend_above(axes)


def intervals(axes, table):
    rows = table.dropna().assign(estimate=lambda t: t["value"], lower=-2, upper=50, term=list("abcdefg"))
    drawing.draw_intervals(axes, rows)


@pytest.mark.parametrize("draw", [partial(samples, log=True), partial(samples, log=False), bars, intervals])
def test_a_sketch_puts_every_point_where_matplotlib_does(draw):
    chart = Chart("c", "Title", TABLE, draw)
    (axes,), sketch = figure_of([chart]).axes, sketched(chart)
    assert sketch.get_xlim() + sketch.get_ylim() == pytest.approx(axes.get_xlim() + axes.get_ylim())
    picture = laid_out(chart, sketch, 4.2)
    left, bottom, right, top = picture.plot
    for line in [line for line in axes.lines if line.get_marker() == "o"]:
        points = line.get_xydata()[line.get_xydata()[:, 1] > 0]
        expected = (axes.transData - axes.transAxes).transform(points)
        (dots,) = [shape for shape in picture.shapes if shape.marker == "o"]
        ours = np.column_stack([(dots.x - left) / (right - left), (dots.y - bottom) / (top - bottom)])
        np.testing.assert_allclose(ours[line.get_xydata()[:, 1] > 0], expected, atol=1e-9)


def test_the_png_and_the_svg_show_a_point_in_the_same_place():
    def dot(axes, table):
        axes.plot([1], [9], "o", color=VERMILION)
        axes.set(xlim=(0, 4), ylim=(0, 10))

    chart = Chart("c", "a < b & \x0b", TABLE, dot, wide=True)
    render(chart, ["svg", "png", "phone"])
    svg, pixels = (
        ElementTree.fromstring(chart.images["svg"]),
        Image.open(io.BytesIO(chart.images["png"])).convert("RGB"),
    )
    (path,) = [each for each in svg if each.get("stroke") == VERMILION]
    x, y = (float(number) * 150 / 720 for number in path.get("d")[1:-2].split())
    y -= 11 * 150 / 72  # the PNG has no title, which Word gives in the caption
    assert (
        pixels.getpixel((x, y)) == pytest.approx((0xD5, 0x5E, 0), abs=7)
        and x < pixels.width / 3
        and y < pixels.height / 3
    )
    assert any(each.text and each.text.startswith("a < b &") for each in svg)
    assert ElementTree.fromstring(chart.images["phone"]).get("width") == "302pt"


def test_matplotlib_draws_what_a_sketch_cannot_and_faults_are_not_hidden():
    chart = Chart("c", "Map", TABLE, lambda axes, table: axes.imshow(table))
    render(chart, ["svg"])
    assert sketched(chart) is None and b"<image" in chart.images["svg"]
    with pytest.raises(KeyError):
        render(Chart("c", "Wrong", TABLE, lambda axes, table: table["absent"]), ["svg"])


def test_names_in_other_scripts_are_not_boxes():
    if not fallback_families("琵琶湖"):
        pytest.skip("no font with these characters is installed")
    charts = [Chart("c", name, TABLE, bars, y_label=name) for name in ("琵琶湖", "霞ヶ浦")]
    for chart in charts:
        render(chart, ["png"])
    assert charts[0].images["png"] != charts[1].images["png"]
    assert fallback_families("琵琶湖")[0] in figure_of(charts).texts[0].get_fontfamily()
