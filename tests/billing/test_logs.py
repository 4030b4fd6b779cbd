"""`measure --chat`, against `apply_chat_template` on a tokenizer and templates that are made here."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from core import Corpus, TokenloupeError, measure, store
from core.billing import store_rows
from core.billing.caching import CacheRule
from core.billing.logs import CountedLog, count_log
from core.billing.prices import Terms
from core.billing.report import report
from core.billing.tallying import BilledModel
from core.chat import ChatFormat
from core.measuring.sources import batches, in_memory, open_source
from core.readers import Batch, ReadOptions, UnreadText
from core.saved.conflicts import NameInUse
from core.saved.workspace import Workspace
from core.text.tables import records as rows_of
from tests import small
from tests.billing import agents
from tests.conftest import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::core.TokenloupeWarning")
RECORDS = ReadOptions(records=True, places=True)
TURNS = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}\n{% endfor %}"
    "{{ '<assistant>' if add_generation_prompt }}"
)
TEMPLATES = {
    "with-tools": "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}" + TURNS,
    "no-system": "{{ raise_exception('No system role') if messages[0].role == 'system' }}" + TURNS,
}
TOOL = {"type": "function", "function": {"name": "sail", "description": "Book", "parameters": {}}}
REQUESTS = [
    {
        "messages": [
            *([{"role": "system", "content": "Be brief."}] if n % 10 == 3 else []),
            {"role": "user", "content": line * (n % 5 + 1)},
        ],
        **({"tools": [TOOL]} if n % 2 else {}),
    }
    for n, line in enumerate(small.LINES)
]


def write_models(folder):
    """Write a model for each template, all on one tokenizer."""
    for name, template in TEMPLATES.items():
        small.train(folder / name / "tokenizer.json")
        (folder / name / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    return [folder / name for name in TEMPLATES]


def write_log(path, records=REQUESTS):
    return small.write_lines(path, list(map(json.dumps, records)))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return write_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def expected(models):
    """For each model, transformers' count for each request, or None where the template refuses it."""
    from jinja2 import TemplateError
    from transformers import PreTrainedTokenizerFast

    def count(theirs, request):
        try:
            options = {"tools": request.get("tools"), "add_generation_prompt": True, "return_dict": False}
            return len(theirs.apply_chat_template(request["messages"], **options))
        except TemplateError:
            return None

    return [
        [count(theirs, r) for r in REQUESTS]
        for theirs in map(PreTrainedTokenizerFast.from_pretrained, models)
    ]


def test_each_model_has_its_own_row_cost_and_overflow(models, expected, tmp_path):
    log, prices = write_log(tmp_path / "log.jsonl"), dict(zip(models, (2, 3), strict=True))
    frame = measure(log, models, chat=True, window=100, price=prices, per_document=tmp_path / "each.jsonl")
    each = pd.read_json(tmp_path / "each.jsonl", lines=True)
    for row, counts, price in zip(frame.itertuples(), expected, prices.values(), strict=True):
        counted = [count for count in counts if count is not None]
        assert (row.documents, row.refused) == (len(counted), counts.count(None))
        assert (row.tokens, row.max_tokens, row.approximate) == (sum(counted), max(counted), False)
        assert (row.over_window, row.price) == (sum(n > 100 for n in counted), price)
        assert 0 < row.template_tokens < row.tokens
        own = each[each.model == row.model]
        assert [None if pd.isna(count) else count for count in own.tokens] == counts
        assert list(own.line[own.refusal.notna()]) == [
            n + 1 for n, count in enumerate(counts) if count is None
        ]
    notes = "\n".join(frame.attrs["notes"])
    assert "refuses 4 records" in notes and "log.jsonl, line 14" in notes and "No system role" in notes
    assert "drops `tools`" in notes
    assert list(frame.cost.fillna(-1)) == [sum(expected[0]) * 2 / 1e6, -1]


def test_a_record_that_is_no_request_is_named_and_not_counted(models, expected, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [*REQUESTS[:2], {"text": "only some words"}])
    frame = measure(log, models[0], chat=True)
    assert frame[["documents", "refused", "tokens"]].to_numpy().tolist() == [[2, 1, sum(expected[0][:2])]]
    assert any("No model counts 1 record" in note and "line 3" in note for note in frame.attrs["notes"])
    for given in (models[0], []):
        with pytest.raises(TokenloupeError, match=r"holds no chat request.*line 1.*has no `messages`"):
            measure(write_log(log, [{"text": "only some words"}]), given, chat=True)


def test_a_model_that_refuses_everything_has_no_cost(models, tmp_path):
    log, each = write_log(tmp_path / "log.jsonl", REQUESTS[3:4]), tmp_path / "each.csv"
    frame = measure(log, models, chat=True, price=1, per_document=each)
    assert list(pd.read_csv(each).tokens.isna()) == [False, True]
    assert (list(frame.documents), list(frame.cost.isna())) == ([1, 0], [False, True])


@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "pyarrow"}])
def test_a_frame_from_parquet_counts_no_nulls_that_arrow_added(models, backend, tmp_path):
    requests = [
        REQUESTS[0] | {"tools": [{"name": "sail", "parameters": {"properties": {key: {"type": "string"}}}}]}
        for key in ("port", "day")
    ]
    pd.DataFrame(requests).to_parquet(tmp_path / "log.parquet")
    sources = [
        write_log(tmp_path / "log.jsonl", requests),
        pd.read_parquet(tmp_path / "log.parquet", **backend),
    ]
    in_file, in_frame = measure(sources, models[0], chat=True).tokens
    assert in_frame == in_file


def test_a_system_prompt_field_and_a_body_as_text_are_read(models, expected, tmp_path):
    system, user = REQUESTS[3]["messages"]
    body = {"system_prompt": system["content"], "messages": [user], "tools": [TOOL]}
    log = write_log(tmp_path / "log.jsonl", [body, {"request": json.dumps(body)}])
    assert list(measure(log, models[0], chat=True).tokens) == [2 * expected[0][3]]


def test_a_column_of_messages_says_that_the_tools_are_left_out(models, tmp_path):
    def notes(records, column):
        log = write_log(tmp_path / "log.jsonl", records)
        return " ".join(measure(log, models[0], chat=True, column=column).attrs["notes"])

    wrapped = [{"sent": request} for request in REQUESTS[:2]]
    assert "Left out 'tools'" in notes(REQUESTS[:2], "messages")
    assert "Left out 'sent.tools'" in notes(wrapped, "sent.messages")
    assert "Left out" not in notes(wrapped, "sent") + notes([REQUESTS[0] | {"tools": None}], "messages")


def test_a_spreadsheet_may_capitalise_its_headers(models, expected, tmp_path):
    cells = {f" {key.title()}": [json.dumps(value)] for key, value in REQUESTS[1].items()}
    pd.DataFrame(cells).to_csv(tmp_path / "log.csv", index=False)
    assert list(measure(tmp_path / "log.csv", models[0], chat=True).tokens) == [expected[0][1]]


def test_every_model_with_no_format_is_named(cli, models, tmp_path):
    done = cli(
        "measure",
        write_log(tmp_path / "log.jsonl"),
        "--chat",
        "-t",
        "byt5",
        "-t",
        models[0],
        "-t",
        "ascii-chars",
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "byt5" in done.stderr and "ascii-chars" in done.stderr and "Traceback" not in done.stderr


def test_models_that_share_a_tokenizer_keep_their_rows_when_saved(real, tmp_path):
    real("o200k")
    log = write_log(tmp_path / "log.jsonl")
    frame = measure(log, ["gpt-5", "gpt-4o"], chat=True, save="support")
    saved = store.read().chat_logs
    assert saved[["corpus", "model", "tokenizer", "approximate"]].to_numpy().tolist() == [
        ["support", model, "o200k", True] for model in ("gpt-5", "gpt-4o")
    ]
    assert list(saved.tokens) == list(frame.tokens)
    assert not store.read().corpora.mine.any()


def test_a_saved_log_is_added_to_refused_replaced_renamed_and_deleted(models, tmp_path):
    def saved():
        return store.read().chat_logs[["corpus", "documents"]].to_numpy().tolist()

    log = write_log(tmp_path / "log.jsonl")
    for model in models:
        measure(log, model, chat=True, save="a")
    with pytest.raises(NameInUse, match="chat log"):
        measure(write_log(log, REQUESTS[:2]), models[0], chat=True, save="a")
    assert saved() == [["a", 40], ["a", 36]]
    measure(log, models[0], chat=True, save="a", replace=True)
    Workspace().rename("log", "a", "b")
    assert saved() == [["b", 2]]
    Workspace().delete("log", "b")
    assert saved() == []


def test_a_file_of_one_responses_request_is_not_read_as_its_list_of_tools(models, tmp_path):
    tool = {"type": "function", **TOOL["function"]}
    (tmp_path / "one.json").write_text(json.dumps({"model": "any", "input": "Ferry?", "tools": [tool]}))
    as_chat = write_log(
        tmp_path / "log.jsonl", [{"messages": [{"role": "user", "content": "Ferry?"}], "tools": [TOOL]}]
    )
    first, second = (
        measure(path, models[:1], chat=True).tokens.item() for path in (tmp_path / "one.json", as_chat)
    )
    assert first == second


def reopened(rows, terms, by=None):
    return report(CountedLog("a", list(map(store_rows.from_row, rows))), terms, by)


@pytest.mark.parametrize("by", [None, "part", "tool", "change"])
def test_a_saved_log_gives_the_same_bill_at_any_price_and_keeps_no_text(by, real, tmp_path):
    real("o200k")
    log = agents.write(tmp_path / "log.jsonl", agents.agent_log(faults=["system_prompt", "unused_tools"]))
    measure(log, "gpt-5", chat=True, save="a", by="part")
    fresh = measure(log, "gpt-5", chat=True, price=3, window=1400, by=by)
    saved = rows_of(store.read().chat_logs)
    again = pd.DataFrame(reopened(saved, {"gpt-5": Terms(price=3, window=1400)}, by))
    same = [name for name in fresh if name not in ("corpus", "advice", "file", "line")]
    assert len(fresh) and json.loads(again[same].to_json()) == json.loads(fresh[same].to_json())
    assert not any(word in repr(saved).lower() for word in ("ferry", "harbour", "09:00", "log.jsonl"))


def test_a_log_of_store_format_2_opens_and_its_model_that_dropped_tools_does_not_win():
    def row(model, length, *left_out):
        notes = [
            "Images, audio or files were left out, so the model receives more than is counted.",
            *left_out,
        ]
        return dict.fromkeys(["counts", "outdated", "sha256", "approximate"]) | {
            "model": model,
            "tokenizer": "t",
            "fidelity": "exact",
            "documents": 3,
            "refused": 0,
            "bytes": 50,
            "template_tokens": 9,
            "lengths": [length, 40],
            "length_documents": [2, 1],
            "left_out": " ".join(f"{model}, 2 records: {note}" for note in notes),
        }

    rows = [row("a", 10, "The chat format ignores tool definitions, so they are not counted."), row("b", 20)]
    whole, dropping = reopened(rows, dict.fromkeys("ab", Terms(price=1e6, cached_price=1, window=30)))
    names = ("model", "tokens", "cost", "cost_is_floor", "cost_cached", "cacheable_tokens", "over_window")
    assert [whole[name] for name in names] == ["b", 80, 80, True, None, None, 1]
    assert dropping["cost"] is None and "ignores tool definitions" in dropping["caveats"]


def capped(*arguments):
    """Run the command with 2 GB of memory and 40 seconds of processor time."""
    limits = "from resource import *; setrlimit(RLIMIT_DATA, (2 << 30,) * 2); setrlimit(RLIMIT_CPU, (40, 40))"
    script = f"{limits}; import runpy; runpy.run_module('core.cli', run_name='__main__')"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    command = [sys.executable, "-c", script, "measure", *map(str, arguments), "--chat", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8")


def test_a_huge_message_is_refused_by_its_line_and_the_rest_is_counted(models, expected, tmp_path):
    texts = ["word " * (10 << 20), "a" * (20 << 20), "a" * (3 << 20), " " * (1 << 20) + "x"]
    huge = [{"messages": [{"role": "user", "content": text}]} for text in texts]
    done = capped(write_log(tmp_path / "log.jsonl", [REQUESTS[0], *huge]), "-t", models[0], "--price", 1)
    [row] = json.loads(done.stdout)
    assert (row["tokens"], row["refused"], row["cost_is_floor"]) == (expected[0][0], 4, True)
    assert "line 2; log.jsonl, line 3): Its text is over the limit of 8 MiB" in done.stderr.replace(
        f"{tmp_path}/", ""
    )
    assert "line 5): It has an unbroken run of like characters, over the limit of 200,000" in done.stderr


def test_a_message_just_within_the_limit_is_counted_under_the_cap(real, tmp_path):
    words = (8 << 20) // 10 - 1
    log = write_log(
        tmp_path / "log.jsonl", [{"messages": [{"role": "user", "content": " timetable" * words}]}]
    )
    assert words < json.loads(capped(log, "-t", real("llama3").name).stdout)[0]["tokens"] < words + 20


def test_many_small_files_give_the_figures_of_one(models, tmp_path):
    (tmp_path / "many").mkdir()
    for number, request in enumerate(REQUESTS):
        write_log(tmp_path / "many" / f"{number:03}.json", [request])
    frame = measure([tmp_path / "many", write_log(tmp_path / "one.jsonl")], models[0], chat=True)
    assert len(frame) == 2 and len(frame.drop(columns="corpus").drop_duplicates()) == 1


@pytest.mark.parametrize(
    ("name", "text"), [("bert-uncased", "Café ok"), ("deepseek-coder", "für"), ("gpt2", "tea 茶")]
)
def test_fidelity_is_that_of_the_messages_text(name, text, real, tmp_path):
    tokenizer = real(name)
    source = open_source(
        write_log(tmp_path / "log.jsonl", [{"messages": [{"role": "user", "content": text}]}] * 2), RECORDS
    )
    model = BilledModel(name, tokenizer, ChatFormat("a test", template=TURNS), CacheRule())
    [ours], [plain] = (
        report(count_log(source, [model]), {}),
        measure(Corpus([text] * 2), name).to_dict("records"),
    )
    names = ("bytes", "chars", "exact_documents", "lost_share", "fidelity", "garbled_documents")
    assert {key: ours[key] for key in names} == {key: plain[key] for key in names}
    assert ours["complete"] == (plain["fidelity"] != "loses")


def test_text_that_is_passed_over_after_the_last_record_makes_the_bill_incomplete(tmp_path, real):
    whole = open_source(write_log(tmp_path / "log.jsonl"), RECORDS)
    [batch] = [batch for batch in batches(whole.parts[0]) if len(batch.documents)]
    tail = Batch(batch.documents[:0], 0, left_out=UnreadText(footers=("log.csv",)))
    source = replace(whole, parts=[in_memory(batch), in_memory(tail)])
    model = BilledModel("a", real("byt5"), ChatFormat("a test", template=TURNS), CacheRule())
    log = count_log(source, [model], each=lambda table: None)
    assert "Left out the text below the table in log.csv." in log.notes
    assert "Some of the log was not read." in report(log, {})[0]["caveats"]


def test_records_whose_chosen_column_is_empty_are_mentioned(models, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [{"sent": REQUESTS[0]}, {"sent": None}])
    frame = measure(log, models[0], chat=True, column="sent")
    assert frame.documents.item() == 1 and any("Skipped 1 " in note for note in frame.attrs["notes"])
