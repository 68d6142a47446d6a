"""The workbench in Firefox, whose selection and dragging differ from Chromium's."""

from itertools import pairwise

import numpy as np

from leafkey.drawn.painting import paint
from tests.leaves import upright_at


def test_strokes_by_mouse_and_by_touch_all_count_and_reach_the_results(firefox, address, save):
    def stroke(pointer, *corners):
        matrix = "document.querySelector('zoom-view .photo').getScreenCTM()"
        places = firefox.evaluate(
            f"{list(map(list, corners))}.map((at) => new DOMPoint(...at).matrixTransform({matrix}))"
        )
        ends = [(place["x"], place["y"]) for place in places]
        firefox.stroke(np.concatenate([np.linspace(*pair, 5) for pair in pairwise(ends)]), pointer)

    def area():
        return float(firefox.text("#numbers[aria-busy=false] [data-name=Area]").split()[0].replace(",", ""))

    firefox.goto(f"{address}#measure")
    firefox.choose_files("#scans", save(paint([upright_at(300, 500, 400)], (660, 600))))
    firefox.click("a", "Leaf 1")
    areas = [area()]
    firefox.click("#tools button", "Edge")
    for pointer, side, reach in (("mouse", -1, 140), ("mouse", 1, 140), ("mouse", -1, 170), ("touch", 1, 170)):
        stroke(pointer, (300 + side * 90, 240), (300 + side * reach, 320), (300 + side * 100, 410))
        areas.append(area())
    assert (np.diff(areas) > 1500).all()
    assert firefox.evaluate("String(getSelection())") == ""
    firefox.click("#tools button", "Split", "touch")
    stroke("touch", (80, 330), (520, 330))
    assert area() < 0.7 * areas[-1]
    firefox.click("a", "Table")
    assert "2 rows" in firefox.text("#results[aria-busy=false] #leaves")
