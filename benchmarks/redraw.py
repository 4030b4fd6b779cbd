"""How long each view of Compress Rate takes to redraw, from a click in Chromium to the next painted frame.

    python -m benchmarks.redraw [--clicks 15]

The clock runs in the browser. It starts at the click, and stops once the run has ended and the chart
has been drawn again. The floor is the same click on a page that has only a switch, so the ratio to
it is what carries over to another machine.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import TIMEOUT_MS, App, Server

_REWRITES = "Hide tokenizers that rewrite text"
# Each view, the link that opens it, and a control that changes both its chart and its table.
VIEWS = {
    "leaderboard": ("", "Count BOS and EOS"),
    "mix": ("view=mix", "Count BOS and EOS"),
    "heatmap": ("view=heatmap", "Count BOS and EOS"),
    "languages: tokenizer": ("view=languages", "t"),
    "languages: language": ("view=languages&by=language", _REWRITES),
    "languages: fairness": ("view=languages&by=gini", _REWRITES),
    "size": ("view=size", "Count BOS and EOS"),
    "budget": ("view=budget", "Count BOS and EOS"),
    "evidence": ("view=evidence", "t"),
}
_FLOOR = """
import streamlit as st
st.title("Floor")
st.text(st.toggle("Switch"))
"""
_ARM = """() => {
  const app = document.querySelector('[data-testid="stApp"]');
  const drawn = () => {
    const plot = document.querySelector(".js-plotly-plot");
    const text = document.querySelector('[data-testid="stText"]');
    if (text) return text.textContent;
    return plot?.querySelector(".g-gtitle text") && plot.calcdata && plot.data;
  };
  const before = JSON.stringify(drawn());
  window.redraw = new Promise((done) => addEventListener("pointerup", (click) => {
    const check = () => {
      const now = app.dataset.testScriptState === "notRunning" && drawn();
      if (now && JSON.stringify(now) !== before) setTimeout(() => done(performance.now() - click.timeStamp));
      else requestAnimationFrame(check);
    };
    requestAnimationFrame(check);
  }, { once: true, capture: true }));
}"""


def redraws(app: App, path: str, control: str, clicks: int) -> list[float]:
    """Milliseconds for each click, after two that warm the server and the browser."""
    page = app.open(path)
    if control not in ("t", "Switch"):
        page.get_by_role("button", name="Filters").click()
    times = []
    for turn in range(clicks + 2):
        target = page.get_by_text(control, exact=True)
        if control == "t":
            name = ("GPT-2", "Llama 3")[turn % 2]
            page.locator(".st-key-link-t input").click()
            page.locator(".st-key-link-t input").fill(name)
            target = page.get_by_role("option", name=name).first
        target.hover()
        page.evaluate(_ARM)
        target.click()
        times.append(page.evaluate("window.redraw"))
        app.idle()
    return times[2:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=int, default=15)
    parser.add_argument("--view", choices=VIEWS, action="append")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1440, "height": 900}
        )
        page.set_default_timeout(TIMEOUT_MS)
        script = Path(folder, "floor.py")
        script.write_text(_FLOOR, encoding="utf-8")
        with Server(Path(folder, "floor"), script) as server:
            floor = statistics.median(redraws(App(page, server), "/", "Switch", arguments.clicks))
        print(
            f"| View | Median, ms | Slowest, ms | Ratio to the floor of {floor:.0f} ms |\n|---|--:|--:|--:|"
        )
        with Server(Path(folder, "data")) as server:
            for name in arguments.view or VIEWS:
                query, control = VIEWS[name]
                times = redraws(App(page, server), f"/Compress_Rate?{query}", control, arguments.clicks)
                median = statistics.median(times)
                print(f"| {name} | {median:.0f} | {max(times):.0f} | {median / floor:.1f} |", flush=True)


if __name__ == "__main__":
    main()
