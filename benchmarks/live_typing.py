"""How long Compare takes from the last key to the painted tokens, in Chromium on a warm server.

    python -m benchmarks.live_typing [--bursts 15]

The clock runs in the browser, from the last key of a burst to the frame after the new tokens. The
floor is a nearly empty box with one tokenizer: the pause and Streamlit's round trip. The
ratio to it is what carries over to another machine.
"""

import argparse
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import App, Server
from ui.compare.examples import EXAMPLES

# The end of a long text is on another page, so there the sign of the new tokens is a new count.
_ARM = """(view, ending) => {
  let key;
  const note = (event) => (key = event.timeStamp);
  addEventListener("keydown", note, true);
  const before = view.view.rows[0].count;
  const arrived = () => ending ? view.view.characters.slice(-9).join("").endsWith(ending)
    : view.view.rows[0].count !== before;
  window.waited = new Promise((done) => {
    const check = () =>
      arrived() ? setTimeout(() => done(performance.now() - key)) : requestAnimationFrame(check);
    requestAnimationFrame(check);
  }).finally(() => removeEventListener("keydown", note, true));
}"""
CASES = {
    "Floor": ("t=byt5", 1),
    "Aligned, 4 tokenizers, 2,000 characters": ("", 2000),
    "Side by side, 4 tokenizers, 2,000 characters": ("view=side", 2000),
    "Aligned, 4 tokenizers, 1 MB": ("", 1_000_000),
}


def prose(characters: int) -> str:
    words = f"{EXAMPLES['English'].text} {EXAMPLES['Dutch'].text} {EXAMPLES['Digits'].text}".split()
    return " ".join(random.Random(0).choices(words, k=characters))[:characters]


def waits(app: App, query: str, characters: int, bursts: int) -> list[float]:
    """Milliseconds for each burst, after one that warms the server and the browser."""
    page = app.open(f"/Compare?{query}")
    page.get_by_role("textbox", name="Text").fill(prose(characters))
    page.wait_for_timeout(1000)
    app.idle()
    times = []
    for burst in range(bursts + 1):
        one_page = characters < 3000
        keys = f" w{burst}" if one_page else "7q"[burst % 2]
        page.locator(".view").evaluate(_ARM, keys if one_page else "")
        page.keyboard.type(keys, delay=120)
        times.append(page.evaluate("window.waited"))
        app.idle()
    return times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bursts", type=int, default=15)
    bursts = parser.parse_args().bursts
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        Server(Path(folder, "data")) as server,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        app = App(browser.new_page(viewport={"width": 1440, "height": 900}), server)
        app.page.set_default_timeout(120_000)
        print("| Case | Median, ms | Slowest, ms | Ratio to the floor |\n|---|--:|--:|--:|")
        floor = 0.0
        for name, (query, characters) in CASES.items():
            times = waits(app, query, characters, bursts if characters < 3000 else 3)
            median = statistics.median(times)
            floor = floor or median
            print(f"| {name} | {median:.0f} | {max(times):.0f} | {median / floor:.1f} |", flush=True)


if __name__ == "__main__":
    main()
