"""How long Compare takes from a key to its painted tokens, in Chromium on a warm server.

    python -m benchmarks.live_typing [--keys 15] [--case WORD]

The clock runs in the browser, from the key to the frame after the change. The floor is a page with one
switch, turned by the space bar, and is measured in the same run. Ratios to it carry over to other machines.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

from tests.browser.driver import App, Server
from ui.compare.examples import EXAMPLES

# `arrived` is the source of a function that is true once the element shows the key's result.
_ARM = """(element, arrived) => {
  let key;
  const note = (event) => (key = event.timeStamp);
  addEventListener("keydown", note, true);
  const shown = eval(arrived);
  window.waited = new Promise((done, fail) => {
    setTimeout(fail, 60_000, new Error("The key was never shown."));
    const check = () =>
      shown(element) ? setTimeout(() => done(performance.now() - key)) : requestAnimationFrame(check);
    requestAnimationFrame(check);
  }).finally(() => removeEventListener("keydown", note, true));
}"""


class Case(NamedTuple):
    query: str
    characters: int
    target: int
    lines: bool = False


CASES = {
    "Aligned, 2,000 characters": Case("", 2000, 4),
    "Side by side, 2,000 characters": Case("view=side", 2000, 4),
    "Aligned, 1 MB in paragraphs": Case("", 1_000_000, 10, lines=True),
    "Aligned, 1 MB on one line": Case("", 1_000_000, 10),
}


def prose(characters: int) -> str:
    words = f"{EXAMPLES['English'].text} {EXAMPLES['Dutch'].text} {EXAMPLES['Digits'].text}".split()
    return " ".join(random.Random(0).choices(words, k=characters // 3))[: characters - 5] + "zzzzz"


def floor(app: App, keys: int) -> list[float]:
    """Milliseconds for each key, after two that warm the server and the browser."""
    page = app.open("/")
    page.get_by_role("switch").focus()
    times = []
    for number in range(keys + 2):
        page.get_by_role("main").evaluate(_ARM, f"main => main.textContent.includes('on: {number % 2 == 0}')")
        page.keyboard.press("Space")
        times.append(page.evaluate("window.waited"))
        app.idle()
    return times[2:]


def waits(app: App, case: Case, keys: int) -> list[float]:
    """As `floor`, for keys at the end of a text with four tokenizers. Each waits until the totals are in."""
    page = app.open(f"/Compare?{case.query}")
    text = prose(case.characters)
    page.get_by_role("textbox", name="Text").fill(textwrap.fill(text, 400) if case.lines else text)
    times, typed = [], text[-5:]
    for key in random.Random(0).choices("abcdefgh", k=keys + 2):
        page.wait_for_timeout(1200)  # The rest of the page follows after a pause.
        page.locator(".card.counting").first.wait_for(state="detached")
        app.idle()
        typed += key
        ending = f"element => element.view.characters.slice(-{len(typed)}).join('') === '{typed}'"
        page.locator(".view").evaluate(_ARM, ending)
        page.keyboard.type(key)
        times.append(page.evaluate("window.waited"))
    return times[2:]


@contextmanager
def serving(browser: Browser, script: str) -> Iterator[App]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "data"), script) as server,
        browser.new_page(viewport={"width": 1440, "height": 900}) as page,
    ):
        page.set_default_timeout(120_000)
        yield App(page, server)


def report(name: str, times: list[float], least: float, target: int) -> None:
    median = statistics.median(times)
    print(f"| {name} | {median:.0f} | {max(times):.0f} | {median / least:.1f} | {target} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=15, help="A third as many are typed into 1 MB.")
    parser.add_argument("--case", default="", help="Only the cases whose name holds this.")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with serving(browser, "benchmarks/switch_page.py") as app:
            times = floor(app, options.keys)
        least = statistics.median(times)
        print("| Case | Median, ms | Slowest, ms | Ratio to the floor | Target |\n|---|--:|--:|--:|--:|")
        report("Floor: one switch", times, least, 1)
        with serving(browser, "Home.py") as app:
            for name, case in CASES.items():
                if options.case in name:
                    keys = options.keys if case.characters < 10_000 else max(1, options.keys // 3)
                    report(name, waits(app, case, keys), least, case.target)


if __name__ == "__main__":
    main()
