"""Compare our ids for GGUF models with llama.cpp's own, on real vocabularies and corpora.

python -m benchmarks.gguf_ids PATH/TO/llama-tokenize
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from core import corpora, load
from core.formats.gguf_patterns import PRE_TOKENIZERS
from tests.formats import gguf_files

CORPORA = (
    "cc100/en",
    "cc100/zh-Hans",
    "cc100/ru",
    "cc100/hi",
    "cc100/ja",
    "cc100/de",
    "code/python",
    "math/latex",
)
AWKWARD = (
    "I'M they'LL  12345678 \t\n\n  x<s> </s> camelCase ÉCOLE élan $5+3<=8 `a`/b\r\n👩‍🔬 <start_of_turn>hi   "
)


def main(program: str) -> None:
    text = "\n".join([*(d[:400] for name in CORPORA for d in corpora.documents(name)[:40]), AWKWARD])
    cases = [("gpt2", name) for name in PRE_TOKENIZERS]
    cases += [("qwen2", "qwen2"), ("deepseek-v3", "deepseek-v3"), ("falcon", "falcon"), ("gpt-neox", "olmo")]
    cases += [(name, "") for name in ("llama2", "mistral-v3", "gemma", "yi")]
    with tempfile.TemporaryDirectory() as folder:
        model, prompt = Path(folder, "model.gguf"), Path(folder, "prompt.txt")
        prompt.write_bytes(text.encode())
        for name, pre in cases:
            original = load(name)
            if pre:
                gguf_files.from_json(model, original, pre)
            else:
                gguf_files.from_sentencepiece(model, original)
            command = [
                program,
                "-m",
                str(model),
                "-f",
                str(prompt),
                "--ids",
                "--no-escape",
                "--no-parse-special",
            ]
            theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            ours = load(model).encode(text, bos_eos=True)
            first = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), None)
            verdict = (
                "equal" if ours == theirs else f"differ from token {first}; llama.cpp has {len(theirs):,}"
            )
            print(f"{name:12} {pre:17} {len(ours):7,} ids  {verdict}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
