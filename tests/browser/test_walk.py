"""A seeded random walk over each page. After every action, the page must equal its Copy link opened afresh.

WALK_ACTIONS=300 WALK_SEED=7 pytest tests/browser/test_walk.py -k Compare     # a long walk
"""

import difflib
import os
import random
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import TIMEOUT_MS
from ui.url.keys import PAGES

ACTIONS = int(os.environ.get("WALK_ACTIONS", "4"))
SEED = os.environ.get("WALK_SEED", "0")
MODEL_KEYS = ("t", "b", "in", "with", "m", "base")
MODELS = ("gpt2", "gpt-4", "Phi-4", "Llama 3", "mistral-v1", "byt5", "bert-cased", "gpt-4, OLMo 2")
TEXTS = ("", "llama", " the", "12", "[INFO] ids: 791 -100 574", "茶 **tea**\n<b>x</b>", "مرحبا 👩‍🔬")
# Each of these loads every tokenizer, which takes a minute.
SLOW = re.compile(r"^(Everyone|All \d+ .*|Show all \d+)$")

# All that a reader sees, a line for each text or value. Focus, hover and open menus pass, and are left out.
# So are the pager's buttons, whose number Streamlit fits to a width that it measured earlier.
SEEN = """() => {
  const passing = `style, script, .tip, .st-key-copy-link, .tl-picker [role=alert],
    [data-testid=InputInstructions], [data-testid=stPagination]`;
  const lines = [];
  const visit = (node) => {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) lines.push(node.data);
    if (node.matches?.(passing)) return;
    if (node.matches?.(".js-plotly-plot")) {
      return lines.push(node.querySelector(".gtitle")?.textContent ?? "", JSON.stringify(node.data));
    }
    if (node.matches?.("input, textarea")) lines.push(`${node.ariaLabel} = ${node.value} ${node.checked}`);
    for (const state of ["ariaChecked", "ariaSort", "ariaCurrent"]) if (node[state]) lines.push(node[state]);
    for (const child of (node.shadowRoot ?? node).childNodes) visit(child);
  };
  visit(document.querySelector('[data-testid="stMainBlockContainer"]'));
  return lines;
}"""
LINKED = '[class*="st-key-link-"]'
NAME = "(node) => (node.closest('[class*=st-key-link-]')?.className.match(/st-key-link-(\\S+)/)[1] ?? '')"


class Walk:
    def __init__(self, app, seed):
        self.app, self.page, self.chance, self.steps = app, app.page, random.Random(seed), []
        # What can be acted on, how, and how often. No button that starts work or saves is among them.
        self.kinds = {
            ".st-key-views [role=radio][aria-checked=false]": (self.click, 4),
            ".st-key-views [data-testid=stMenuButtonButton]": (self.choose_from_menu, 1),
            f"{LINKED}:not(.st-key-link-view) [role=radio], .st-key-compare-example [role=radio]": (
                self.click,
                2,
            ),
            f"{LINKED} label:has(input[type=checkbox])": (self.click, 2),
            f"{LINKED} input[role=combobox]:enabled": (self.pick, 5),
            ".tl-picker .chip:not(:only-child) button": (self.click, 1),
            f"{LINKED} [data-testid^=stNumberInputStep]:enabled": (self.click, 1),
            f"{LINKED} input[type=range]": (self.slide, 1),
            f"{LINKED} [data-testid=stTextInput] input, .editor textarea": (self.type, 3),
            f"{LINKED} [data-testid=stPagination] button:enabled": (self.click, 1),
            ".tl-table th button": (self.click, 3),
            ".tl-table summary": (self.toggle_column, 1),
            ".tl-table .opens td.end button, a[data-vocab]": (self.click, 2),
            ".js-plotly-plot .nsewdrag": (self.click_chart, 2),
            "[data-testid=stPopoverButton]": (self.use_popover, 4),
            "h1": (self.go_back, 3),
        }

    def act(self, within="[data-testid=stMainBlockContainer]"):
        found = {kind: self.page.locator(within).locator(kind).locator("visible=true") for kind in self.kinds}
        offered = {kind: each.filter(has_not_text=SLOW) for kind, each in found.items()}
        if kinds := [kind for kind, each in offered.items() if each.count()]:
            (kind,) = self.chance.choices(kinds, [self.kinds[kind][1] for kind in kinds])
            target, action = self.one_of(offered[kind]), self.kinds[kind][0]
            self.steps.append(f"{action.__name__} {target.evaluate(NAME)} {target.text_content()[:30]!r}")
            target.scroll_into_view_if_needed()
            self.page.wait_for_timeout(100)  # Or the scroll would close the list that the click opens.
            action(target)

    def one_of(self, locator):
        return locator.nth(self.chance.randrange(locator.count()))

    def click(self, target):
        target.click()

    def choose_from_menu(self, target):
        target.click()
        self.page.get_by_role("menuitem").first.wait_for()
        self.one_of(self.page.get_by_role("menuitem")).click()

    def pick(self, target):
        target.click()
        if target.evaluate(NAME) in MODEL_KEYS and target.evaluate("box => !!box.closest('.tl-picker')"):
            target.fill(name := self.chance.choice(MODELS))
            target.press("Enter")
        else:
            self.page.get_by_role("listbox").wait_for()
            options = self.page.get_by_role("option")
            name = options.count() and (option := self.one_of(options)).text_content()
            if name:
                option.click()
        self.steps[-1] += f" {name!r}"

    def slide(self, target):
        target.press(self.chance.choice(["ArrowRight", "ArrowLeft", "PageUp", "PageDown"]))
        self.page.wait_for_timeout(300)  # A slider waits before it reports.

    def type(self, target):
        before = self.page.url, self.page.evaluate("history.length")
        target.fill(text := self.chance.choice(TEXTS))
        self.steps[-1] += f" {text!r}"
        target.blur()
        self.app.idle()
        assert self.page.evaluate("history.length") <= before[1], "Typing added a step to the history."
        assert len(self.page.url) <= len(before[0]), "Typing added to the address."

    def toggle_column(self, target):
        target.click()
        if (boxes := self.page.locator(".tl-table details[open] input:enabled")).count():
            self.one_of(boxes).click()

    def click_chart(self, target):
        box = target.bounding_box()
        place = {
            "x": box["width"] * self.chance.uniform(0.01, 0.3),
            "y": box["height"] * self.chance.random(),
        }
        target.hover(position=place, force=True)
        target.click(position=place, force=True, delay=100)

    def use_popover(self, target):
        target.click()
        self.app.idle()
        self.act("[data-testid=stPopoverBody]")

    def go_back(self, target):
        self.page.go_back()
        if not self.page.url.startswith(self.app.server.url):
            self.page.go_forward()

    def settle(self):
        self.app.idle()
        self.page.locator("h1").click()  # It closes whatever is open, and takes the focus.
        self.app.idle()


def seen(app):
    expect(app.page.get_by_test_id("stProgress")).to_have_count(0, timeout=TIMEOUT_MS)  # A job is running.
    app.idle()
    alerts = app.page.locator("[data-testid=stAlertContentError]").all_text_contents()
    lines = app.page.evaluate(SEEN)
    faults = alerts + [line for line in lines if "Ignored in this link" in line]
    assert not faults, faults
    return lines


@pytest.mark.parametrize("name", PAGES)
def test_the_page_equals_its_link(name, server, visit, app, real):
    for needed in ("gpt2", "cl100k", "bert-cased"):
        real(needed)
    walker = visit(server)
    walker.open("/" if name == "Home" else f"/{name}")
    walk, link, opened = Walk(walker, f"{name} {SEED}"), "", {}
    try:
        for _ in range(ACTIONS):
            walk.act()
            walk.settle()
            here, link = seen(walker), walker.copy_link()
            if link not in opened:
                app.page.goto("about:blank")  # Or the same link would be a reload.
                app.open(link)
                opened[link] = seen(app)
            difference = difflib.unified_diff(here, opened[link], "the page", "its link", lineterm="", n=1)
            assert not (lines := [line[:200] for line in difference]), "\n".join(lines[:40])
    except Exception as failure:
        failure.add_note("\n".join([f"{len(walk.steps)} actions:", *walk.steps[-12:], walker.page.url, link]))
        raise
