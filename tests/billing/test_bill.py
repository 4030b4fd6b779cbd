"""Prices, output, logged usage, the prefix cache, and who may be ranked."""

import json
import warnings
from datetime import timedelta

import pandas as pd
import pytest
from genai_prices import Usage, calc_price
from hypothesis import given, settings
from hypothesis import strategies as st

from core import Corpus, TokenloupeError, TokenloupeWarning, chat, load, measure
from core.billing import prices
from core.billing.caching import CacheRule, PrefixIndex, Series, block_hashes, spilling_database
from core.billing.counts import Ledger
from core.chat.chunks import Chunk
from tests.billing import agents

HELLO = [{"role": "user", "content": "When is the next ferry?"}]
ANSWER = {"role": "assistant", "content": "At noon, from the north pier."}
IMAGE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]}


def bill(records, models=(), **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TokenloupeWarning)
        frame = measure(Corpus(list(records)), models, chat=True, **options)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def served(model, tokens, cached, output, reasoning=0):
    usage = {
        "prompt_tokens": tokens,
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens": output,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    return {
        "request": {"model": model, "messages": HELLO},
        "response": {"choices": [{"message": ANSWER}], "usage": usage},
    }


@pytest.fixture(autouse=True)
def tokenizers(real):
    for name in ("o200k", "qwen3", "gemma3"):
        real(name)


@pytest.mark.parametrize(
    "name", ["gpt-5", "gpt-4", "gpt-5.4", "gpt-5.6-sol", "gemini-2.5-pro", "claude-sonnet-4-5"]
)
def test_costs_are_those_of_genai_prices_in_every_tier(name):
    tariff, rows = (
        prices.tariff(name, prices.Terms()),
        [(3000, 1, 1024, 1920, 50), (300_000, 1, 2048, 128, 700)],
    )
    for caching in (False, True):
        theirs = sum(
            calc_price(
                Usage(
                    input_tokens=length,
                    cache_read_tokens=cached * caching,
                    cache_write_tokens=written * caching,
                    output_tokens=output,
                ),
                name,
            ).total_price
            for length, _, cached, written, output in rows
        )
        assert Ledger(rows).cost(tariff, caching=caching) == pytest.approx(float(theirs))


@pytest.mark.parametrize(
    "name",
    [
        "qwen3",
        "gpt-oss-120b",
        "deepseek-v3.2",
        "gemma-3-27b-it",
        "mistral-nemo",
        "o200k",
        "./gpt-5",
        "me/gpt-4o",
    ],
)
def test_an_open_model_has_no_price_until_one_is_given(name):
    assert prices.tariff(name, prices.Terms()).input is None


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("gpt-5", "openai/GPT-5-2025-08-07"),
        ("gpt-4o", "gpt4o"),
        ("gemini-2.5-flash", "models/gemini-2.5-flash"),
        ("claude-sonnet-4-5", "anthropic/claude-sonnet-4.5"),
    ],
)
def test_two_spellings_are_one_model_at_one_price(name, other):
    assert prices.identity(name) == prices.identity(other) != prices.identity(f"{name}-mini")
    assert prices.list_tariff(name) == prices.list_tariff(other) != prices.Tariff()


def test_a_dated_version_with_its_own_price_is_another_model():
    assert prices.identity("gpt-4o-2024-05-13") != prices.identity("gpt-4o")


def test_each_given_price_replaces_only_its_own():
    records = list(agents.agent_log(1, 3))
    [listed] = bill(records, "gpt-5")
    assert "OpenAI (genai-prices" in listed["price_source"] and listed["cacheable_tokens"] > 0
    names = ("price", "cached_price", "output_price", "window")
    for name in names:
        [row] = bill(records, "gpt-5", **{name: 7})
        assert {key: row[key] for key in names} == {key: listed[key] for key in names} | {name: 7}
        output, cached = row["output_tokens"] * row["output_price"], row["cacheable_tokens"]
        assert row["cost"] * 1e6 == pytest.approx(row["tokens"] * row["price"] + output)
        assert row["cost_cached"] * 1e6 == pytest.approx(
            (row["tokens"] - cached) * row["price"] + cached * row["cached_price"] + output
        )


def test_the_model_that_replied_has_its_logged_figures_and_another_an_estimate():
    records = [served("gpt-5-2025-08-07", 12, 0, 210, 200), served("gpt-5", 20, 16, 9)]
    own, other = bill(records, ["gpt-5", "qwen3"], price={"qwen3": 1})
    logged = ["logged_tokens", "logged_cached_tokens", "logged_output_tokens", "output_tokens"]
    assert [own[key] for key in logged] == [32, 16, 219, 219] and not own["output_is_estimate"]
    reply = len(load("qwen3").encode(ANSWER["content"])) + 1
    assert [other[key] for key in logged] == [None, None, None, 2 * reply + 200] and other[
        "output_is_estimate"
    ]
    assert (other["cost"], other["cost_is_floor"], other["rank"]) == (other["tokens"] / 1e6, True, None)
    assert (own["cost_is_floor"], own["rank"]) == (False, 1)


def test_output_is_null_with_no_replies_and_such_a_cost_beats_no_full_one():
    record = served("gpt-5", 12, 0, 500)
    del record["response"]["choices"]
    own, other = bill([record], ["gpt-5", "gpt-5-nano"])
    assert (own["rank"], other["rank"], other["output_tokens"], other["cost_is_floor"]) == (
        1,
        None,
        None,
        True,
    )
    [row] = bill([{"messages": HELLO}], "gpt-5")
    assert (row["output_tokens"], row["cost_is_floor"]) == (None, False)


def test_with_no_model_given_the_logs_own_are_taken_and_none_is_a_path(tmp_path, monkeypatch):
    from tests.billing.test_logs import write_models

    monkeypatch.chdir(tmp_path)
    folder = write_models(tmp_path)[0].name
    rows = bill([served(name, 12, 0, 5) for name in ("gpt-4o", "gpt-4o-2024-08-06", "gpt-5", folder)])
    assert [(row["model"], row["tokenizer"], row["logged_requests"]) for row in rows] == [
        ("gpt-4o", "o200k", 2),
        ("gpt-5", "o200k", 1),
        (folder, None, 1),
    ]
    assert list(rows[0])[:2] == ["model", "tokenizer"]
    with pytest.raises(TokenloupeError, match="names its model"):
        bill([{"messages": HELLO}])


def test_a_logged_model_that_is_not_known_is_not_called_unpublished():
    notes = " ".join(measure(Corpus([served("our-own-model", 12, 0, 5)]), chat=True).attrs["notes"])
    assert "is called 'our-own-model'" in notes and "the log's own" in notes and "unpublished" not in notes


def test_claude_has_no_count_and_its_cost_comes_from_its_usage():
    usage = {
        "input_tokens": 10,
        "cache_read_input_tokens": 3000,
        "cache_creation_input_tokens": 500,
        "output_tokens": 40,
    }
    record = {
        "request": {"model": "claude-haiku-4-5", "messages": HELLO},
        "response": {"role": "assistant", "content": [{"type": "text", "text": "Noon."}], "usage": usage},
    }
    [row] = bill([record])
    theirs = Usage(input_tokens=3510, cache_read_tokens=3000, cache_write_tokens=500, output_tokens=40)
    assert (row["tokens"], row["cacheable_tokens"], row["logged_tokens"], row["complete"]) == (
        None,
        None,
        3510,
        True,
    )
    assert row["cost_cached"] == pytest.approx(float(calc_price(theirs, "claude-haiku-4-5").total_price))
    _, row = bill([record, {"messages": HELLO}], ["claude-haiku-4-5", "gpt-5"])
    assert (row["model"], row["complete"], row["cost"], row["rank"]) == (
        "claude-haiku-4-5",
        False,
        None,
        None,
    )


@pytest.mark.parametrize("extra", [[], [IMAGE]])
def test_no_model_wins_by_dropping_the_tools(extra):
    tools = next(agents.agent_log())["request"]["tools"]
    whole, dropping = bill([{"messages": extra or HELLO, "tools": tools}], ["gemma3", "qwen3"], price=1)
    assert (whole["model"], whole["rank"], whole["complete"], whole["cost_is_floor"]) == (
        "qwen3",
        1,
        not extra,
        bool(extra),
    )
    assert (dropping["complete"], dropping["cost"], dropping["rank"]) == (False, None, None)
    assert dropping["tokens"] < whole["tokens"] and "drops `tools`" in dropping["caveats"]


def test_what_is_left_out_is_a_warning_in_python():
    with pytest.warns(TokenloupeWarning, match="Images"):
        measure(Corpus([{"messages": [IMAGE]}]), "qwen3", chat=True)


def test_every_model_refusing_every_record_exits_with_2(cli, tmp_path):
    log = agents.write(tmp_path / "log.jsonl", [{"messages": HELLO * 2}] * 2)
    done = cli("measure", log, "--chat", "-t", "gemma3")
    assert (done.returncode, done.stdout) == (2, "") and "log.jsonl, line 2" in done.stderr


def shared(a, b):
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def cacheable(prompts, times, rule, seconds):
    """The definition, the slow way."""
    order, total = sorted(range(len(prompts)), key=times.__getitem__), 0
    for place, at in enumerate(order):
        earlier = [prompts[n] for n in order[:place] if times[at] - times[n] <= seconds]
        longest = max((shared(other, prompts[at][:-1]) for other in earlier), default=0)
        total += whole if (whole := longest // rule.block * rule.block) >= rule.least else 0
    return total


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 1), min_size=1, max_size=9), st.integers(0, 200)),
        min_size=1,
        max_size=25,
    ),
    st.sampled_from([CacheRule(1), CacheRule(2), CacheRule(2, 4)]),
)
def test_block_hashes_find_the_longest_earlier_prefix(requests, rule):
    prompts, times = [list(each) for each in zip(*requests, strict=True)]
    hashes = [
        block_hashes(chat.Prompt((Chunk(tuple(ids[:3])), Chunk(tuple(ids[3:])))), rule.block)
        for ids in prompts
    ]
    with spilling_database() as db:
        index = PrefixIndex(db, 1)
        index.add(
            0, Series(list(range(len(prompts))), times, list(map(len, prompts)), [0] * len(prompts), hashes)
        )
        assert index.ledger(0, rule).cached == cacheable(prompts, times, rule, 60)


def test_cacheable_tokens_of_a_real_template_are_as_transformers_ids_give_them(qwen3_ids):
    records = list(agents.agent_log(3, 5, faults=["history"], system_words=50))
    prompts = [qwen3_ids(record["request"]) for record in records]
    [row] = bill(records, "qwen3")
    assert row["tokens"] == sum(map(len, prompts))
    assert row["cacheable_tokens"] == cacheable(prompts, [0] * len(prompts), CacheRule(16), 0) > 0


@pytest.mark.parametrize(
    ("words", "minutes", "options", "hits"),
    [(1200, 4, {}, 1), (1200, 90, {}, 0), (1200, 90, {"cache_minutes": 90}, 1), (500, 1, {}, 0)],
)
def test_openai_caches_from_1024_in_steps_of_128_for_a_while(words, minutes, options, hits):
    first = next(agents.agent_log(system_words=words, tools=1))
    again = first | {"timestamp": (agents.START + timedelta(minutes=minutes)).isoformat()}
    [row] = bill([again, first], "gpt-5", **options)
    assert row["cacheable_tokens"] == hits * ((row["max_tokens"] - 1) // 128 * 128)


def test_training_examples_that_lose_their_answer_are_counted():
    def example(question, answer):
        return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]}

    long = "word " * 100
    records = [example("Hi", "Hello"), example("Hi", long), example("Hi", long), example(long, "Hello")]
    records += [example("Hi", " "), {"messages": HELLO}, example("Say <|endoftext|>", "No")]
    for row in bill(records, ["qwen3", "gpt-4o"], window=50):
        names = ("over_window", "answers_cut", "answers_lost", "empty_answers", "no_answer", "special_text")
        assert [row[name] for name in names] == [3, 2, 1, 1, 1, 1]
    assert bill([{"messages": HELLO}], "qwen3", window=50)[0]["no_answer"] is None


@pytest.mark.parametrize("option", [{"by": "part"}, {"cached_price": 1}, {"output_price": 1}])
def test_an_option_of_logs_is_refused_for_plain_text(option):
    with pytest.raises(TokenloupeError, match="Add --chat"):
        measure(Corpus(["tea"]), "byt5", **option)


def test_the_command_prints_the_bill_and_what_to_change(cli, tmp_path):
    log = agents.write(tmp_path / "agent.jsonl", agents.agent_log(faults=["system_prompt", "unused_tools"]))
    done = cli(
        "measure",
        log,
        "--chat",
        "-t",
        "gpt-5",
        "-t",
        "qwen3",
        "--output-price",
        "gpt-5=3",
        "--format",
        "json",
    )
    rows = pd.DataFrame(json.loads(done.stdout))
    assert (list(rows.model), rows.output_price[0]) == (["gpt-5", "qwen3"], 3)
    assert done.stderr.index("line 2: “It is 09:00:02.”") < done.stderr.index("never called: tool_3")


def test_requests_without_a_reply_are_mentioned_where_others_have_one(real):
    real("o200k")
    answered = served("gpt-5", 12, 0, 5)
    failed = answered | {"response": {"error": {"type": "invalid_request_error"}}}
    whole, mixed = (measure(Corpus([answered, each]), "gpt-5", chat=True) for each in (answered, failed))
    said = "1 request has no reply that can be read"
    assert (
        mixed.output_tokens.item() == 5 and said in mixed.caveats.item() and said in str(mixed.attrs["notes"])
    )
    assert "no reply" not in whole.caveats.item()


@pytest.mark.parametrize(("logged", "is_said"), [(12, False), (32, False), (33, True), (900, True)])
def test_input_that_the_host_billed_and_the_log_lacks_makes_the_cost_a_floor(logged, is_said):
    records = [served("gpt-5", logged, 0, 5), served("gpt-4o", 5000, 0, 5)]
    frame = measure(Corpus(records), ["gpt-5", "qwen3"], chat=True)
    said = f"usage for gpt-5 is {logged} input tokens where we count 12."
    assert [said in caveats for caveats in frame.caveats] == [is_said, is_said]
    assert (frame.cost_is_floor[0], frame["rank"][0], frame.complete[0]) == (is_said, 1, True)
    assert (said in str(frame.attrs["notes"])) is is_said


def test_input_that_a_named_field_explains_is_not_mentioned_twice():
    record = served("gpt-5", 900, 0, 5)
    record["request"]["messages"] = [IMAGE]
    [row] = bill([record], ["gpt-5"])
    assert "image_url" in row["caveats"] and "usage for" not in row["caveats"]


@pytest.mark.parametrize("name", ["spans.jsonl", "spans.json"])
def test_a_collectors_file_of_spans_needs_no_column(tmp_path, name):
    span = {"attributes": [{"key": "gen_ai.input.messages", "value": {"stringValue": json.dumps(HELLO)}}]}
    scopes = [{"scope": {"name": "agent"}, "spans": [span, span]}, {"spans": [span]}]
    (tmp_path / name).write_text(json.dumps({"resourceSpans": [{"resource": {}, "scopeSpans": scopes}]}))
    [row] = measure(tmp_path / name, "gpt-5", chat=True).to_dict("records")
    assert (row["documents"], row["tokens"], row["complete"]) == (3, 3 * 12, True)
