"""The page in a real browser."""

import itertools

import numpy as np
import pytest
from harness import LITERT_LIBRARY, ROOT, convert, graphkiln
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from small_models import doubling_loop, unary
from tflite_builder import Model, options

FASHION = ROOT / "examples/fashion"
FILLS = """return [...document.querySelectorAll("[data-layer] rect")]
    .map(rect => rect.getAttribute("fill"))"""
PAINTED = """return [...document.querySelectorAll("canvas")].map(canvas =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))"""
BOXES = """return [...document.querySelectorAll(".node rect")].map(rect => {
    const { left, top, right, bottom } = rect.getBoundingClientRect();
    return [top, left, right, bottom];
})"""


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder
        self.path = folder / "my model.html"

    def open(self, fragment=""):
        self.browser.get("about:blank")
        self.browser.get(self.path.as_uri() + fragment)

    def inspect(self, model):
        graphkiln("inspect", model.save(self.folder / "model.tflite"), "--report", self.path)
        self.open()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, label):
        self.browser.find_element("xpath", f"//button[text()='{label}']").click()

    def fills(self):
        return self.browser.execute_script(FILLS)


@pytest.fixture
def page(browser, tmp_path):
    """The page must log no error and load nothing."""
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def residual_blocks(count):
    """Four ops a block. Each block also reads the input, from however far above."""
    model = Model()
    graph = model.graph("serving_default")
    value = x = graph.input("x", [1, 8])
    for i in range(count):
        dense, act, masked, total = (graph.tensor([1, 8], name=f"block{i}/{n}") for n in "abcd")
        weights = np.full((8, 8), i, np.float32)
        graph.op("FULLY_CONNECTED", [value, weights, None], dense, options("FullyConnected"))
        graph.op("TANH", [dense], act)
        graph.op("ATAN2" if i % 50 == 0 else "MUL", [act, x], masked)
        value = graph.op("ADD", [masked, value], total, options("Add"))
    graph.output("y", value)
    return model


def test_a_quantised_model(page):
    flags = (
        "--quantize",
        "int8",
        "--calibration",
        FASHION / "calibration.npz",
        "--report",
        page.path,
    )
    convert(FASHION / "saved_model", page.folder / "model.tflite", *flags)
    page.open()
    assert page.find("h1").text == "my model"
    assert page.texts("figcaption b") == ["Size", "Multiply-accumulates", "Error", "Arena"]
    assert page.browser.execute_script(PAINTED) == [True] * 4

    by_error = page.fills()
    page.press("Partition")
    assert page.fills() != by_error
    assert "XNNPACK" in page.find("#legend").text

    page.find("[data-layer='1']").click()
    assert page.find("#details h2").text == "CONV_2D"
    assert "Own SQNR" in page.find("#details").text
    assert any("batch_normalization" in name for name in page.texts("#details li .name"))

    page.press("Size")
    page.find("#columns button:nth-child(4)").click()
    assert page.texts("#rows .row > :nth-child(2)")[0] == "FULLY_CONNECTED"


def test_two_thousand_ops(page):
    page.inspect(residual_blocks(500))
    assert len(page.texts(".group")) == 500
    page.press("Unfold")
    assert len(page.fills()) == 2000
    assert len(page.texts("#rows .row")) < 100
    boxes = sorted(page.browser.execute_script(BOXES))
    for (top, _, right, bottom), (next_top, next_left, _, _) in itertools.pairwise(boxes):
        assert next_top >= bottom or (next_top == top and next_left >= right)
    assert max(box[2] for box in boxes) - min(box[1] for box in boxes) < 500

    page.find("#search").send_keys("BLOCK450/", Keys.ENTER, Keys.DOWN, Keys.DOWN)
    assert page.find("#found").text == "4 of 2,000 ops"
    assert page.find("#details h2").text == "ATAN2"
    assert page.find("#details .note").text.startswith("Not delegated")
    pane, node = page.find("#graph").rect, page.find(".node.selected").rect
    assert pane["y"] < node["y"] < pane["y"] + pane["height"]
    assert page.browser.current_url.endswith("#1802")

    ActionChains(page.browser).move_to_element(page.find("canvas")).click().perform()
    assert abs(int(page.browser.current_url.split("#")[1]) - 1000) < 10


def test_subgraphs_and_links_to_layers(page):
    page.inspect(doubling_loop())
    assert page.texts("[data-layer] text:first-of-type") == ["WHILE"]
    chooser = Select(page.find("#subgraph"))
    chooser.select_by_visible_text(next(o.text for o in chooser.options if "(2 ops)" in o.text))
    assert page.texts("[data-layer] text:first-of-type") == ["ABS", "LESS"]
    page.open("#0")
    assert page.find("#details h2").text == "WHILE"
    page.find("#details h3 + ul .link").click()
    assert Select(page.find("#subgraph")).first_selected_option.text.startswith("subgraph")


def test_a_model_without_ops(page):
    model = Model()
    graph = model.graph("serving_default")
    graph.output("y", graph.input("x", None))
    page.inspect(model)
    assert page.texts(".port text:first-of-type") == ["x", "y"]
    page.find("canvas").click()


def test_names_stay_text(page):
    name = "</script><img src=x><!-- {{facts}} \u2028 '\"&amp"
    model = unary(name)
    model.table.signatureDefs[0].signatureKey = model.table.signatureDefs[0].inputs[0].name = name
    model.table.subgraphs[0].tensors[1].name = name
    page.inspect(model)
    assert page.texts("#details h2") == [name]
    page.find("[data-layer='0']").click()
    assert page.texts("#details h2, #details .name") == [name] * 4
    assert page.texts("#rows bdi") == [name]
    assert page.texts("img") == []


def test_the_graph_folds_by_the_names_of_its_layers(page):
    page.inspect(residual_blocks(20))
    assert page.texts(".group text")[:4] == ["+ block0", "4 ops", "+ block1", "4 ops"]
    assert page.fills() == []
    page.find(".group").click()
    assert len(page.fills()) == 4
    page.find("#search").send_keys("block7/b", Keys.ENTER)
    assert page.texts(".node.selected text")[0] == "TANH"
    assert len(page.texts(".group")) == 18
    page.press("Fold")
    assert len(page.texts(".group")) == 20


def test_times_stand_beside_sizes(page):
    flags = "--litert", LITERT_LIBRARY, "--seconds", "0", "--report", page.path
    graphkiln("benchmark", FASHION / "saved_model", *flags)
    page.open()
    assert page.texts("figcaption b") == ["Size", "Multiply-accumulates", "Time", "Arena"]
    assert "Latency" in page.find("#figures").text
    assert "Time" in page.texts("#columns button")
