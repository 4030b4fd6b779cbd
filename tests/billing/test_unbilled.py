"""A call that a log holds twice is billed once, and one that reached no model not at all."""

import json
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import Corpus, TokenloupeError, measure, store
from core.billing import records
from core.text.tables import records as rows_of
from tests.billing import agents
from tests.billing.test_logs import write_log
from tests.chat.test_exports import EXPORTS

pytestmark = pytest.mark.filterwarnings("ignore::core.TokenloupeWarning")
MODEL = "mistral-nemo"
CALLS = [
    record | {"response": record["response"] | {"id": f"chatcmpl-{number:029}"}}
    for number, record in enumerate(agents.agent_log(2, 3, faults=["system_prompt"], system_words=40))
]


def bill(log, model=MODEL, **options):
    rows = rows_of(measure(Corpus(log, "log"), model, chat=True, price=1, output_price=4, **options))
    return [{key: row[key] for key in row.keys() - {"caveats", "advice", "line"}} for row in rows]


def with_full_ids(name, kind):
    """Give a conversation's two responses the same ids in every library's log, as long as a host's."""
    text = json.dumps(EXPORTS[name][kind])
    for turn, sent in enumerate(sorted(EXPORTS[name]["sent"], key=lambda sent: len(str(sent["request"])))):
        text = re.sub(rf"{sent['response']['id']}\b", f"chatcmpl-{turn:029}", text)
    return json.loads(text)


@pytest.mark.parametrize(
    "name",
    [
        *("litellm, chat", "langsmith, chat", "langsmith, langchain"),
        *("openllmetry, chat", "opentelemetry, chat"),
    ],
)
def test_two_libraries_that_trace_one_client_give_the_bill_of_what_was_sent(name, real):
    real("o200k")
    both = [*with_full_ids("openinference, chat", "logged"), *with_full_ids(name, "logged")]
    assert bill(both, "gpt-5") == bill(with_full_ids("openinference, chat", "sent"), "gpt-5")


@settings(max_examples=15)
@given(st.lists(st.integers(0, len(CALLS) - 1), min_size=1, max_size=10), st.sampled_from([None, "change"]))
def test_repeats_change_no_figure_in_whichever_batch_they_fall(order, by):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "REQUESTS_AT_ONCE", 3)
        once = bill([CALLS[at] for at in dict.fromkeys(order)], by=by)
        assert bill([CALLS[at] for at in order], by=by) == once


def test_a_repeat_is_named_and_leaves_the_bill_complete(tmp_path):
    log, each = write_log(tmp_path / "log.jsonl", [*CALLS, CALLS[1]]), tmp_path / "each.csv"
    frame = measure(log, MODEL, chat=True, per_document=each, save="twice")
    assert frame[["documents", "refused", "complete"]].to_numpy().tolist() == [[6, 0, True]]
    assert "1 record is left out, as it repeats a call" in frame.caveats[0]
    assert any("line 7" in note and "same response id" in note for note in frame.attrs["notes"])
    assert list(pd.read_csv(each).tokens.isna()) == [False] * 6 + [True]
    [saved] = rows_of(store.read().chat_logs)
    assert (saved["documents"], saved["refused"]) == (6, 0)


def test_calls_that_only_look_alike_all_count():
    def answered(call, response_id):
        return call | {"response": call["response"] | {"id": response_id}}

    logs = {
        "asked again": [CALLS[0], answered(CALLS[0], CALLS[1]["response"]["id"])],
        "a mock's one id": [answered(call, CALLS[0]["response"]["id"]) for call in CALLS[:2]],
        "a mock's two models": [CALLS[0] | {"model": model} for model in ("gpt-5", "gpt-4o")],
        "Ollama's ids": [answered(CALLS[0], "chatcmpl-42")] * 2,
        "a session's id": [answered(CALLS[0], None) | {"id": "5f0c2a9e-session-of-one-user"}] * 2,
    }
    assert {name: bill(log)[0]["documents"] for name, log in logs.items()} == dict.fromkeys(logs, 2)


@pytest.mark.parametrize(
    "outcome",
    [
        {"response": {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}},
        {"response": {"status_code": 429, "body": {"error": {"code": "insufficient_quota"}}}},
        {"response": {"error": {"code": 503, "status": "UNAVAILABLE"}}},
        {"response": None, "error_information": {"error_code": "429"}, "prompt_tokens": 0},
        {"response": None, "error": "RateLimitError('Slow down')"},
        {"cache_hit": True},
    ],
)
def test_a_request_that_reached_no_model_is_not_billed(outcome):
    assert bill([CALLS[0] | outcome, *CALLS]) == bill(CALLS)
    with pytest.raises(TokenloupeError, match="was not billed"):
        bill([CALLS[0] | outcome])


def test_a_request_that_failed_for_its_length_still_shows_its_overflow():
    error = {"error": {"type": "invalid_request_error", "code": "context_length_exceeded"}}
    [row] = bill([CALLS[0] | {"response": error, "status_code": 400}], window=100)
    assert row["over_window"] == 1


@pytest.mark.parametrize("size", [2, 500])
def test_the_record_that_has_the_usage_stands_for_a_call(size, monkeypatch):
    monkeypatch.setattr(records, "REQUESTS_AT_ONCE", size)
    usage = {"usage": {"prompt_tokens": 700, "completion_tokens": 2000}}
    bare = [call | {"model": MODEL} for call in CALLS]
    full = [call | {"response": call["response"] | usage} for call in bare]
    expected = bill([*full[:-1], bare[-1]])
    assert bill([*bare[:-1], *full[:-1], bare[-1]]) == bill([*full[:-1], *bare]) == expected
    assert expected[0]["logged_output_tokens"] == 10_000


def test_a_data_sets_own_error_column_leaves_nothing_out():
    examples = [{"instruction": "Explain.", "output": "Retry.", "error": "503 Service Unavailable"}] * 2
    assert bill(examples)[0]["documents"] == 2
