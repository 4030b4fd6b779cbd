"""The end of docs/commands.md is written from ui/url/keys.py: `python -m tests.base.test_link_keys`."""

from pathlib import Path

from ui.url.keys import EVERY_PAGE, PAGES

PATH = Path(__file__).parents[2] / "docs" / "commands.md"
OPENING = """## Links to the pages

**Copy link** shares a page as you see it, with what you typed. The address never gains typed text.

```text
/Compare?text=tea&t=gpt-5&t=gpt2&view=side
```

Repeat a key for several values. A switch is `1` or `0`. Unusable values are ignored and named.
Long text is compressed; past 7,000 characters it is left out, and both sides are told.
"""


def manual():
    sections = {"Every page": EVERY_PAGE} | {name: page.meanings for name, page in PAGES.items()}
    return OPENING + "".join(
        f"\n### {name}\n\n"
        + "".join(
            f"- {', '.join(f'`{key}`' for key in keys.split())}: {line}\n" for keys, line in meanings.items()
        )
        for name, meanings in sections.items()
    )


def test_the_manual_is_current_and_short():
    assert PATH.read_text(encoding="utf-8").endswith(manual()), "Run python -m tests.base.test_link_keys"
    assert len(manual().split()) <= 500


if __name__ == "__main__":
    before = PATH.read_text(encoding="utf-8").partition(OPENING.partition("\n")[0])[0]
    PATH.write_text(before + manual(), encoding="utf-8")
