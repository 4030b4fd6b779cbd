"""Models by the names that people type."""

import csv
import json
import re
from pathlib import Path

import pytest
import tiktoken.model

from core import TokenloupeError, catalog, chat, load
from core.catalog.entries import read_rows
from core.resolve import cache, chat_models
from core.resolve.lookup import Resolver
from core.saved.workspace import Workspace
from tests import small
from tests.hub_server import serve_hub

ENCODINGS = {"o200k_harmony": "gpt-oss", "r50k_base": "gpt2", "p50k_edit": "p50k"}


def test_every_listed_name_resolves_however_it_is_written():
    rows = [row for row in read_rows("models.csv") if "*" not in row["name"]]
    rows += [vars(model) for entry in catalog.tokenizers().values() for model in entry.models]
    rows += [{"name": id_, "hub": "", "tokenizer": id_} for id_ in catalog.tokenizers()]
    for row in rows:
        for name in filter(None, (row["name"], row["hub"])):
            for written in (
                name,
                f" {name.upper()} ",
                *(re.sub("[-_]", sep, name) for sep in ("_", " ", "")),
            ):
                assert catalog.find_tokenizer(written).id == row["tokenizer"], written


def test_tiktokens_names_and_prefixes_agree():
    retired = ("similarity", "search")  # Embedding models that OpenAI has switched off.
    names = [name for name in tiktoken.model.MODEL_TO_ENCODING if not any(word in name for word in retired)]
    names += [
        f"{prefix}2031-01-01" for prefix in tiktoken.model.MODEL_PREFIX_TO_ENCODING if "ft:" not in prefix
    ]
    for name in names:
        encoding = tiktoken.model.encoding_name_for_model(name)
        assert catalog.find_tokenizer(name).id == ENCODINGS.get(encoding, encoding.removesuffix("_base")), (
            name
        )


@pytest.mark.parametrize(
    ("name", "tokenizer"),
    [
        ("Llama 3.1 8B", "llama3"),
        ("Meta Llama 3.1 8B Instruct", "llama3"),
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", "llama3"),
        ("llama3.1:8b", "llama3"),
        ("openai/gpt-4o", "o200k"),
        ("GPT\u20114o", "o200k"),
        ("gpt-4.1", "o200k"),
        ("gpt-4-1-mini-2031", "o200k"),
        ("ft:gpt-4.1-mini-2025-04-14:acme::a1B2", "o200k"),  # tiktoken says cl100k.
        ("ft:gpt-3.5-turbo:acme:x:1", "cl100k"),
        ("models/gemini-2.5-pro", "gemma3"),
        ("Qwen/Qwen3-8B", "qwen3"),
        ("qwen 3.8", "qwen3.8"),
        ("zephyr-7b-beta", "mistral-v1"),
        ("microsoft/Phi-3.5-mini-instruct", "phi-3"),
        ("GLM-4.5", "glm4.5"),
        ("qwen-3-coder-480b", "qwen3-coder"),
        ("google/gemini-2.0-flash-exp:free", "gemma3"),
        ("gemini-2.5-pro-preview-05-06", "gemma3"),
        ("deepseek-r1:70b", "llama3"),
        ("deepseek/deepseek-r1-distill-llama-70b:free", "llama3"),
        ("mistral-large:latest", "mistral-v7"),
        ("mistral-large-latest", "mistral-tekken"),
        ("mistral:7b", "mistral-v3"),
        ("mistral-7b", "mistral-v1"),
        ("meta.llama2-13b-chat-v1", "llama2"),
        ("us.deepseek.r1-v1:0", "deepseek-r1"),
        ("通义千问2.5-7B", "qwen2.5"),
        ("通义千问 Qwen3", "qwen3"),
        ("智谱 GLM-4.5", "glm4.5"),
        ("书生·浦语2", "internlm2"),
        ("深度求索 V3", "deepseek-v3"),
    ],
)
def test_names_as_people_type_them(name, tokenizer):
    assert catalog.find_tokenizer(name).id == tokenizer


@pytest.mark.parametrize(
    "name",
    [
        "someone/gpt-4o",
        "google/llama3",
        "models/gemma3",
        "gemma-31b",
        "gpt-6",
        "gpt4-x-alpaca",
        "gpt4all-j",
        "qwen:14b",
        "deepseek-r1:3b",
        "gpt-4-alpaca-lora-30b",
        "gpt-5-distill-qwen3-4b",
        "someone/gpt-4o:free",
        "openai/gpt-oss-20b@v2",
        "",
        "ft:",
    ],
)
def test_a_name_is_never_guessed(name):
    assert catalog.find_model(name) is None


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("openai/gpt-oss-120b:free", "gpt-oss-120b"),
        ("openai.gpt-oss-20b-1:0", "gpt-oss-20b"),
        ("gpt-oss:120b-cloud", "gpt-oss-120b"),
        ("gpt-35-turbo-instruct", "gpt-3.5-turbo-instruct"),
        ("azure/gpt-35-turbo-instruct-0914", "gpt-3.5-turbo-instruct"),
        ("meta.llama3-1-8b-instruct-v1:0", "llama-3.1-8b-instruct"),
        ("bedrock/us.meta.llama4-scout-17b-instruct-v1:0", "llama-4-scout"),
        ("arn:aws:bedrock:us-east-1::foundation-model/meta.llama3-2-1b-instruct-v1:0", "llama-3.2-1b"),
        ("mistral.mixtral-8x7b-instruct-v0:1", "open-mixtral-8x7b"),
        ("accounts/fireworks/models/llama-v3p1-8b-instruct", "llama-3.1-8b-instruct"),
        ("meta-llama/Llama-3.3-70B-Instruct-Turbo", "llama-3.3-70b-instruct"),
        ("groq/llama3-70b-8192", "llama-3-70b"),
        ("ollama/llama3.1:8b-instruct-q4_K_M", "llama-3.1-8b-instruct"),
    ],
)
def test_two_spellings_of_a_model_get_one_tokenizer_and_chat_format(spelling, name):
    found, plain = catalog.find_model(spelling), catalog.find_model(name)
    assert (found.tokenizer, found.chat) == (plain.tokenizer, plain.chat)


def test_openrouters_variants_change_no_listed_model():
    for model in catalog.models():
        if not model.name.endswith(":latest"):
            found = catalog.find_model(f"openrouter/{model.name}:free")
            assert (found.tokenizer, found.chat) == (model.tokenizer, model.chat), model.name


@pytest.mark.parametrize(
    ("name", "taken_for", "tokenizer"),
    [
        ("deepseek-chat", "deepseek-v4-flash", "deepseek-v4"),
        ("deepseek/deepseek-chat", "deepseek-v3", "deepseek-v3"),
        ("deepseek-r1:latest", "deepseek-r1-0528-qwen3-8b", "qwen3"),
        ("mistral-small-latest", "mistral-small-4-119b-2603", "mistral-tekken"),
        ("llama-3.3-70b-versatile", "llama-3.3-70b-instruct", "llama3"),
        ("mixtral:latest", "mixtral-8x7b-instruct-v0.1", "mistral-v1"),
        ("deepseek-v3:671b", "deepseek-v3", "deepseek-v3"),
        ("llama3.2:latest", "llama-3.2", "llama3"),
        ("百川", "baichuan2", "baichuan2"),
    ],
)
def test_a_moving_name_says_what_it_was_taken_for(name, taken_for, tokenizer):
    model = catalog.find_model(name)
    assert (model.tokenizer, catalog.notes_on(model)[0]) == (tokenizer, f"{name} is taken for {taken_for}.")


def test_a_loaded_tokenizer_says_so_too():
    assert "mixtral is taken for mixtral-8x7b-instruct-v0.1." in load("mixtral").notes


def test_a_missing_file_is_not_taken_for_a_model():
    with pytest.raises(TokenloupeError, match="No tokenizer, file or folder"):
        load("gpt-5-tokenizer.json")


def test_a_suggestion_shows_which_tokenizer_each_name_uses():
    with pytest.raises(TokenloupeError, match="Did you mean llama3"):
        load("lama3")
    near = catalog.nearest("gpt-4.2")
    assert "gpt-4.1 (uses o200k)" in near and "gpt-4-32k (uses cl100k)" in near
    assert "zephyr_7b_beta (the vocabulary of mistral-v1)" in catalog.nearest("zephyr-7b")
    assert "gemini-2.5-pro" in catalog.nearest("gemini") and "o4-mini" not in catalog.nearest("gemini")


@pytest.mark.parametrize(
    "name",
    ["claude", "Claude 3.5 Sonnet", "anthropic/claude-opus-4", "us.anthropic.claude-3-haiku-v1:0", "grok-4"],
)
def test_an_unpublished_tokenizer_is_called_so(name):
    with pytest.raises(TokenloupeError, match="has not published"):
        load(name)


def test_published_ones_are_not():
    assert not any(
        map(catalog.why_unpublished, ["claude-2.1", "claude-legacy", "Xenova/claude-tokenizer", "grok-1"])
    )


def test_search_puts_the_named_tokenizer_first():
    assert [catalog.search(query) for query in ("gpt-5", "gemma 3", "zzz")] == [["o200k"], ["gemma3"], []]
    assert catalog.search("qwen3")[0] == "qwen3" and "qwen3.5" in catalog.search("qwen3")
    assert "llama4" in catalog.search("meta scout")
    queries = ("T5", "Llama 2", "deepseek-v3", "DeepSeek V3")
    assert [catalog.search(query)[0] for query in queries] == ["t5", "llama2", "deepseek-v3", "deepseek-v3"]
    assert "o200k" not in catalog.search("T5")


def test_search_knows_chinese_names():
    for row in read_rows("local_names.csv"):
        assert set(catalog.search(row["name"])) >= set(catalog.search(row["english"])[:1]) != set(), row
    assert {"glm4", "chatglm3"} <= set(catalog.search("智谱"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def own_tokenizer(folder):
    folder.mkdir()
    return small.train(folder / "tokenizer.json")


@pytest.mark.parametrize("name", ["gemma3", "qwen3", "gpt-5"])
def test_a_path_beats_the_catalog(here, name):
    theirs, tokenizer = own_tokenizer(here / name), load(name)
    assert tokenizer.encode("the ferry") == theirs.encode("the ferry").ids
    assert "not the catalog's" in tokenizer.notes[0]
    assert Resolver().locate(tokenizer).entry is None


def test_a_folder_that_holds_no_tokenizer_hides_no_name(here):
    (here / "byt5").mkdir()
    (here / "byt5" / "results.csv").write_text("tokens\n1\n")
    (here / "ascii-chars").write_text("a\nb\n")
    own_tokenizer(here / "mistral-v1")
    assert [bool(Resolver().locate(name).entry) for name in ("byt5", "ascii-chars", "mistral-v1")] == [
        True,
        True,
        False,
    ]
    assert Resolver(known_only=True).locate("mistral-v1").entry
    with pytest.raises(TokenloupeError, match="No model or saved tokenizer"):
        Resolver(known_only=True).locate("./mistral-v1")


def test_a_saved_name_beats_the_catalog(here):
    theirs, workspace = own_tokenizer(here / "phi-4"), Workspace()
    located = Resolver().locate(Path("phi-4"))
    workspace.save(workspace.prepare([(located, cache.build(located))]))
    (here / "phi-4").rename(here / "gone")
    for tokenizer in (load("phi-4"), Resolver(known_only=True).load("phi-4")):
        assert tokenizer.encode("the ferry") == theirs.encode("the ferry").ids


def test_a_setting_is_never_ignored(real, cli):
    real("kplug")
    with pytest.raises(TokenloupeError, match="lowercase"):
        load("kplug", lowercase=False)
    assert "keeps the catalog's settings" in cli("tokenize", "Tea", "-t", "kplug", "--no-lowercase").stderr


@pytest.fixture
def hub(monkeypatch):
    with serve_hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def test_a_shared_vocabulary_counts_plain_text_and_nothing_else(hub, real):
    shared = load("smollm3-3b")
    assert shared.encode("the ferry") == real("llama3").encode("the ferry")
    assert "share the vocabulary of llama3" in shared.notes[0] and not real("llama3").notes
    for ask in ({"special": True}, {"bos_eos": True}):
        with pytest.raises(TokenloupeError, match="own_files=True"):
            shared.encode("a", **ask)
    with pytest.raises(TokenloupeError, match="need its own files"):
        load("smollm3-3b", own_files=True)
    with pytest.raises(TokenloupeError, match="need its own files"):
        load("zephyr_7b_beta", own_files=True)


@pytest.mark.parametrize("name", ["zephyr_7b_beta", "text-embedding-3-small", "byt5"])
def test_no_chat_format_is_borrowed(hub, name):
    with pytest.raises(chat.NoTemplate, match=name):
        chat_models.locate_model(Resolver(), name)


def test_a_loaded_tokenizer_borrows_none_either():
    with pytest.raises(chat.NoTemplate, match="share the vocabulary"):
        chat.encode(load("HuggingFaceH4/zephyr-7b-beta"), [chat.Turn("user", "a")])


def test_a_models_own_files_give_its_special_tokens_and_chats(hub, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path / "cache"))
    theirs = small.train(tmp_path / "tokenizer.json")
    theirs.add_special_tokens(["<|turn|>"])
    config = {"chat_template": "<|turn|>{{ messages[0].content }}{{ eos_token }}", "eos_token": "<|turn|>"}
    files = {"tokenizer.json": theirs.to_str().encode(), "tokenizer_config.json": json.dumps(config).encode()}
    hub.add("HuggingFaceH4/zephyr-7b-beta", files)
    done = cli("tokenize", "<|turn|>", "-t", "zephyr_7b_beta", "--special", "--format", "json")
    assert json.loads(done.stdout)[0]["ids"] == [theirs.token_to_id("<|turn|>")]
    model = chat_models.locate_model(Resolver(), "zephyr_7b_beta")
    [count] = chat.count(
        cache.build(model.files), model.format, [chat.ChatRequest((chat.Turn("user", "the"),))]
    )
    assert (count.tokens, count.tokens - count.content) == (len(theirs.encode("<|turn|>the<|turn|>")), 2)


def test_list_shows_the_models(cli):
    rows = list(csv.DictReader(cli("list", "--models", "--format", "csv").stdout.splitlines()))
    assert {"model": "gpt-4o", "tokenizer": "o200k", "same": "file", "chat": "gpt-4o"} in rows
