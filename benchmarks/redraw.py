"""How long each view of stored figures takes to redraw, from a click in Chromium to the next painted frame.

    python -m benchmarks.redraw [--clicks 15]

The clock runs in the browser. It starts at the click, and stops once the run has ended and the chart
has been drawn again. The floor is the same click on a bare page with a chart of 48 bars and a table of
48 rows, so the ratio to it is what carries over to another machine. The target is 1.4.
The last columns are its profile: processor time in the server, and in the browser's script and layout.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from tests.browser.driver import TIMEOUT_MS, App, Server

Control = str | tuple[str, str, str]  # A switch under Filters, or a list's link key and two of its options.
_BOS, _REWRITES = "Count BOS and EOS", "Hide tokenizers that rewrite text"
_TOKENIZER = ("t", "GPT-2", "Llama 3")
# Each view, the link that opens it, and a control that changes both its chart and its table.
VIEWS: dict[str, tuple[str, Control]] = {
    "leaderboard": ("/Compress_Rate", _BOS),
    "mix": ("/Compress_Rate?view=mix", _BOS),
    "heatmap": ("/Compress_Rate?view=heatmap", _BOS),
    "languages: tokenizer": ("/Compress_Rate?view=languages", _TOKENIZER),
    "languages: language": ("/Compress_Rate?view=languages&by=language", _REWRITES),
    "languages: fairness": ("/Compress_Rate?view=languages&by=gini", _REWRITES),
    "size": ("/Compress_Rate?view=size", _BOS),
    "budget": ("/Compress_Rate?view=budget", _BOS),
    "evidence": ("/Compress_Rate?view=evidence", _TOKENIZER),
    "vocabulary statistics": ("/Vocab_Explorer", ("chart", "Partial tokens", "Unreachable")),
    "vocabulary make-up": ("/Vocab_Explorer?view=makeup", _TOKENIZER),
    "vocabulary families": ("/Vocab_Explorer?view=families", _TOKENIZER),
    "character cost": ("/Vocab_Explorer?view=characters", ("set", "Big5 level 1", "GB 2312 level 1")),
}
_ARM = """() => {
  const app = document.querySelector('[data-testid="stApp"]');
  const drawn = () => {
    const plot = document.querySelector(".js-plotly-plot");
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


def redraws(app: App, path: str, control: Control, clicks: int) -> list[float]:
    """Give the median milliseconds of a click and of its parts, after two clicks that warm everything."""
    page = app.open(path)
    server, devtools = psutil.Process(app.server.process.pid), page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def spent() -> np.ndarray:
        browser = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        layout = browser["LayoutDuration"] + browser["RecalcStyleDuration"]
        return 1000 * np.array([sum(server.cpu_times()[:2]), browser["ScriptDuration"], layout])

    if control in (_BOS, _REWRITES):
        page.get_by_role("button", name="Filters").click()
    times = []
    for turn in range(clicks + 2):
        if isinstance(control, str):
            target = page.get_by_text(control, exact=True)
        else:
            box, name = page.locator(f".st-key-link-{control[0]} input"), control[1 + turn % 2]
            box.click()
            box.fill(name)
            target = page.get_by_role("option", name=name).first
        target.hover()
        page.evaluate(_ARM)
        before = spent()
        target.click()
        times.append([page.evaluate("window.redraw"), *(spent() - before)])
        app.idle()
    return np.median(times[2:], axis=0).tolist()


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
        with Server(Path(folder, "floor"), "benchmarks/bare_page.py") as server:
            floor = redraws(App(page, server), "/", "Switch", arguments.clicks)

        def report(name: str, times: list[float]) -> None:
            cells = " | ".join(f"{each:.0f}" for each in times)
            print(f"| {name} | {times[0] / floor[0]:.2f} | {cells} |", flush=True)

        print("| View | Ratio | Median, ms | Server | Script | Layout |\n|---|--:|--:|--:|--:|--:|")
        report("the floor", floor)
        with Server(Path(folder, "data")) as server:
            for name in arguments.view or VIEWS:
                report(name, redraws(App(page, server), *VIEWS[name], arguments.clicks))


if __name__ == "__main__":
    main()
