"""What people run in place of `tokenloupe measure`. Each prints the tokens that it counted.

python benchmarks/measure_rivals.py transformers|tiktoken|gigatoken|fastokens TEXT_FOLDER TOKENIZER_FOLDER...
"""

import base64
import json
import sys
from collections.abc import Iterator
from pathlib import Path


def lines(folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        with path.open(encoding="utf-8", newline="\n") as file:
            yield from (line.removesuffix("\n") for line in file)


def transformers_loop(texts: Path, folder: Path) -> int:
    import transformers

    kind = (
        transformers.LlamaTokenizer
        if (folder / "tokenizer.model").exists()
        else transformers.PreTrainedTokenizerFast
    )
    tokenizer = kind.from_pretrained(folder, local_files_only=True)
    return sum(len(tokenizer.encode(line, add_special_tokens=False)) for line in lines(texts))


def tiktoken_loop(texts: Path, folder: Path) -> int:
    import tiktoken

    pairs = map(bytes.split, (folder / "ranks.tiktoken").read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in pairs}
    pattern = json.loads((folder / "pattern.json").read_bytes())
    encoding = tiktoken.Encoding(folder.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return sum(len(encoding.encode_ordinary(line)) for line in lines(texts))


def bare_gigatoken(texts: Path, folder: Path) -> int:
    import gigatoken

    tokenizer = gigatoken.Tokenizer.from_tiktoken(folder / "ranks.tiktoken", folder.name)
    files = gigatoken.TextFileSource(list(map(str, sorted(texts.iterdir()))), separator="\n")
    return len(tokenizer.encode_files(files).layout.content)


def bare_fastokens(texts: Path, folder: Path) -> int:
    import fastokens

    tokenizer = fastokens.Tokenizer.from_file(str(folder / "tokenizer.json"))
    ids, _ = tokenizer.encode_batch_flat(list(lines(texts)))
    return len(ids) // 4


if __name__ == "__main__":
    rival = {"transformers": transformers_loop, "tiktoken": tiktoken_loop, "gigatoken": bare_gigatoken}
    rival["fastokens"] = bare_fastokens
    counts = [rival[sys.argv[1]](Path(sys.argv[2]), Path(folder)) for folder in sys.argv[3:]]
    print(json.dumps([{"tokens": count} for count in counts]))
