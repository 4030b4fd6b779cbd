"""Check `cacheable_tokens` against the tokens that llama.cpp's server reuses, on loopback.

The server runs a tiny model with random weights and gets each prompt as ids. It keeps one prompt, so each
request is sent after each earlier one, and the longest reuse is rounded down to whole blocks.

Run it from the checkout: python -m benchmarks.prefix_cache PATH/TO/llama-server
"""

import argparse
import socket
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import numpy as np

from core import TokenloupeWarning, chat, measure
from core.resolve import chat_models
from core.resolve.lookup import Resolver
from tests.billing import agents

MODEL, VOCABULARY, WIDTH, BLOCK = "smollm2-135m-instruct", 49152, 32, 16
FAULTS = ((), ("system_prompt",), ("history",))


def write_model(path: Path) -> None:
    writer, rng = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([f"<0x{n:02X}>" if n < 256 else f"t{n}" for n in range(VOCABULARY)])
    squares = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    shapes: dict[str, tuple[int, ...]] = {"token_embd": (VOCABULARY, WIDTH)}
    shapes |= dict.fromkeys(("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"), (WIDTH,))
    shapes |= {f"blk.0.{name}": (WIDTH, WIDTH) for name in squares}
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", rng.normal(0, 0.1, shape).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serving(program: str, model: Path) -> Iterator[httpx.Client]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "-m", str(model), "--host", "127.0.0.1", "--port", str(port), "-np", "1", "-t", "1"]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)
    with subprocess.Popen([*command, "--cache-ram", "0", "--log-disable"]) as server, client:
        try:
            while server.poll() is None:
                with suppress(httpx.HTTPError):
                    client.get("/health").raise_for_status()
                    break
                time.sleep(0.2)
            yield client
        finally:
            server.terminate()


def reused(client: httpx.Client, earlier: list[int], prompt: list[int]) -> int:
    for ids in (earlier, prompt):
        answer = client.post("/completion", json={"prompt": ids, "n_predict": 1, "cache_prompt": True})
    return answer.raise_for_status().json()["timings"]["cache_n"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    program, model = parser.parse_args().server, chat_models.locate_model(Resolver(), MODEL)
    assert model.files and model.format
    tokenizer = model.files.build()
    warnings.simplefilter("ignore", TokenloupeWarning)  # This model's template takes no tools.
    with tempfile.TemporaryDirectory() as folder:
        write_model(weights := Path(folder, "tiny.gguf"))
        with serving(program, weights) as client:
            for faults in FAULTS:
                records = list(agents.agent_log(3, 4, faults=faults, system_words=60))
                records += records[-2:]  # A repeat is reused short of its last token.
                prompts = [
                    chat.encode(tokenizer, chat.read_request(each), model.format).ids for each in records
                ]
                longest = [
                    max((reused(client, list(earlier), list(prompt)) for earlier in prompts[:at]), default=0)
                    for at, prompt in enumerate(prompts)
                ]
                theirs = sum(tokens // BLOCK * BLOCK for tokens in longest)
                log = agents.write(Path(folder, "log.jsonl"), records)
                ours = measure(log, MODEL, chat=True)["cacheable_tokens"].item()
                print(f"{faults[0] if faults else 'no fault':14}ours {ours:,}, llama.cpp's {theirs:,}")
                if ours != theirs:
                    raise SystemExit("They differ.")


if __name__ == "__main__":
    main()
