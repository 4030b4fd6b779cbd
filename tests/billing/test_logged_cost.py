"""What a log's own usage cost, against genai-prices on the same responses."""

import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from genai_prices import Usage, calc_price, extract_usage

from core import Corpus, chat, measure, store
from core.text.tables import records as rows_of
from tests.billing import agents
from tests.billing.test_bill import HELLO, bill, served
from tests.billing.test_logs import reopened

pytestmark = pytest.mark.filterwarnings("ignore::core.TokenloupeWarning")
CLAUDE = "claude-sonnet-4-5"
CACHING = {"cache_read_input_tokens": 1500, "cache_creation_input_tokens": 200}


@pytest.fixture(autouse=True)
def o200k(real):
    real("o200k")


def claude(content=({"type": "text", "text": "Noon."},), **usage):
    usage = {"input_tokens": 3000, "output_tokens": 100} | usage
    response = {"model": CLAUDE, "role": "assistant", "content": list(content), "usage": usage}
    return {"request": {"model": CLAUDE, "messages": HELLO}, "response": response}


def gpt(asked, answered=None, **more):
    record = served(asked, 2000, 1024, 50)
    return record | {"response": record["response"] | {"model": answered or asked} | more}


def theirs(record, **context):
    is_claude = "choices" not in record["response"]
    provider, flavor = ("anthropic", "default") if is_claude else ("openai", "chat")
    usage = extract_usage(record["response"], provider_id=provider, api_flavor=flavor)
    return float(usage.calc_price(price_context=context).total_price)


@pytest.mark.parametrize(
    ("record", "context"),
    [
        (claude(**CACHING), {}),
        (
            claude(
                **CACHING, cache_creation={"ephemeral_1h_input_tokens": 150, "ephemeral_5m_input_tokens": 50}
            ),
            {},
        ),
        (claude(input_tokens=250_000, **CACHING, service_tier="batch"), {"processing": "batch"}),
        (claude(server_tool_use={"web_search_requests": 5}, service_tier="standard"), {}),
        (gpt("gpt-5", service_tier="flex"), {"service_tier": "flex"}),
        (gpt("gpt-5", service_tier="priority"), {"service_tier": "priority"}),
        (gpt("gpt-5", service_tier="default") | {"service_tier": "priority"}, {}),
        (gpt("gpt-5") | {"custom_id": "row-1"}, {"processing": "batch"}),
        (gpt("gpt-4", "gpt-4o-mini-2024-07-18"), {}),
        (gpt("our-deployment", "gpt-4o-mini-2024-07-18"), {}),
        (gpt("gpt-4o", "gpt-4o-2024-05-13"), {}),
    ],
)
def test_the_logged_cost_is_what_the_host_billed_also_once_saved(record, context):
    plain = claude() if record["response"]["model"] == CLAUDE else gpt(record["response"]["model"])
    [row] = bill([record, plain], save="log")
    assert row["logged_cost"] == pytest.approx(theirs(record, **context) + theirs(plain))
    assert ("Only a logged cost" in row["caveats"]) == bool(context)
    [saved] = reopened(rows_of(store.read().chat_logs), {})
    assert saved["logged_cost"] == row["logged_cost"]


def test_a_tier_with_no_list_price_gives_no_logged_cost():
    [row] = bill([gpt("gpt-5", service_tier="scale")])
    assert row["logged_cost"] is None and "`scale` tier has no list price" in row["caveats"]


@pytest.mark.parametrize(
    ("asked", "answered", "billed"),
    [
        ("gpt-5", "gpt-5-2025-08-07", "gpt-5"),
        ("gpt-5", "mock", "gpt-5"),
        ("deepseek-chat", "deepseek-v4-flash", "deepseek-chat"),
        (
            "anthropic/claude-sonnet-4.5",
            "anthropic/claude-4.5-sonnet-20250929",
            "anthropic/claude-sonnet-4.5",
        ),
        ("gpt-4.1-mini", "Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
        (CLAUDE, "kimi-k2-0905-preview", "kimi-k2-0905-preview"),
        ("support-bot", "Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
    ],
)
def test_the_model_is_the_one_that_replied_where_that_is_another(asked, answered, billed):
    assert [row["model"] for row in bill([gpt(asked, answered)])] == [billed]


@pytest.mark.parametrize(
    "logged",
    [
        {
            "usage": {"promptTokens": 3000, "completionTokens": 100},
            "providerMetadata": {
                "anthropic": {"cacheCreationInputTokens": 200, "cacheReadInputTokens": 1500}
            },
        },
        {
            "usage": {
                "inputTokens": 3000,
                "outputTokens": 100,
                "totalTokens": 3100,
                "cachedInputTokens": 1500,
            },
            "providerMetadata": {"anthropic": {"usage": claude(**CACHING)["response"]["usage"]}},
        },
        {
            "usage": {
                "input_tokens": 4700,
                "cache_read_tokens": 1500,
                "cache_write_tokens": 200,
                "output_tokens": 100,
            }
        },
    ],
    ids=["Vercel 4", "Vercel 5", "pydantic-ai"],
)
def test_claudes_usage_costs_the_same_as_an_sdk_restates_it(logged):
    [row] = bill([{"model": CLAUDE, "messages": HELLO} | logged])
    assert row["logged_cost"] == pytest.approx(theirs(claude(**CACHING)))


def test_more_cached_input_than_input_is_listed_apart():
    [row] = bill([served("gpt-5", 30, 1500, 10)])
    assert (row["logged_tokens"], row["logged_cost"] > 0) == (1530, True)


def test_input_that_is_written_and_read_in_one_request_counts_once():
    details = {"cached_tokens": 1990, "cache_write_tokens": 1990}
    usage = {"prompt_tokens": 2000, "prompt_tokens_details": details, "completion_tokens": 50}
    assert chat.read_request({"messages": HELLO, "usage": usage}).usage.input == 2000


def test_three_given_prices_leave_no_list_price_for_writing_the_cache():
    [row] = bill([claude(**CACHING)], price=1.5, cached_price=0.15, output_price=7.5)
    assert (row["price_source"], row["cost_cached"]) == (
        "yours",
        pytest.approx(theirs(claude(**CACHING)) / 2),
    )


def test_a_log_of_several_models_says_what_was_spent():
    log = [gpt("gpt-5"), gpt("gpt-5"), gpt("gpt-4o"), claude()]
    notes = " ".join(measure(Corpus(log), chat=True).attrs["notes"])
    assert f"add up to ${sum(map(theirs, log)):.4f}, for 4 requests" in notes


def test_claude_alone_has_a_floor_where_some_usage_is_missing():
    [row] = bill([claude(), {"model": CLAUDE, "messages": HELLO}])
    assert (row["cost"], row["cost_is_floor"]) == (pytest.approx(theirs(claude())), True)


def test_thinking_that_claude_billed_and_did_not_show_is_in_another_models_output():
    thinking = [{"type": "thinking", "thinking": "", "signature": "c2ln"}, {"type": "text", "text": "Noon."}]
    outputs = [bill([record], "gpt-5")[0]["output_tokens"] for record in (claude(thinking), claude())]
    assert outputs[0] == 100 and outputs[1] < 10


def test_no_change_is_said_to_be_found_where_none_was_tried():
    assert "tokenizer is published" in measure(Corpus([claude()]), chat=True, by="change").attrs["notes"][-1]


def test_a_flattened_table_keeps_its_replies_and_usage(tmp_path):
    log = [gpt("gpt-5"), gpt("gpt-5", service_tier="flex")]
    table = pd.json_normalize(log).map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell)
    table.to_csv(tmp_path / "log.csv", index=False)
    flat = measure(tmp_path / "log.csv", chat=True).drop(columns="corpus")
    pd.testing.assert_frame_equal(flat, measure(Corpus(log), chat=True).drop(columns="corpus"))


def test_a_log_with_the_newest_request_first_gives_the_same_changes():
    log = list(agents.agent_log(faults=["history"]))
    forward, backward = (
        [(row["action"], row["saved_uncached_tokens"]) for row in bill(each, "gpt-5", by="change")]
        for each in (log, log[::-1])
    )
    assert forward == backward != []


@pytest.mark.parametrize("name", [f"{host}us.anthropic.{CLAUDE}-20250929-v1:0" for host in ("", "bedrock/")])
def test_a_bedrock_id_has_bedrocks_price_and_is_still_the_same_model(name):
    record = claude() | {"request": {"model": name, "messages": HELLO}}
    own, makers = bill([record], [name, CLAUDE])
    listed = calc_price(Usage(input_tokens=3000, output_tokens=100), name.split("/")[-1], provider_id="aws")
    assert own["logged_cost"] == pytest.approx(float(listed.total_price)) != makers["logged_cost"]
    assert own["price_source"].startswith("AWS Bedrock") and makers["logged_requests"] == 1


GEMINI = {
    "model": "gemini-2.5-flash",
    "systemInstruction": {"parts": [{"text": "Answer for a ferry line. " * 300}]},
    "contents": [{"role": "user", "parts": [{"text": "When is the next ferry?"}]}],
    "usageMetadata": {"promptTokenCount": 1800, "candidatesTokenCount": 40},
}


def test_the_lines_of_anthropics_and_geminis_batches_have_their_usage_and_tier(real):
    real("gemma3")
    record = claude()
    line = {"custom_id": "1", "params": record["request"], "result": {"message": record["response"]}}
    assert bill([line])[0]["logged_cost"] == pytest.approx(theirs(record, processing="batch"))
    [plain], [batched] = bill([GEMINI]), bill([{"key": "1", "request": GEMINI}])
    assert batched["logged_cost"] == pytest.approx(plain["logged_cost"] / 2)


@pytest.mark.parametrize("spell", [str, str.lower, str.upper, lambda name: name[0].upper() + name[1:]])
def test_a_table_keeps_its_columns_in_camel_case(spell, real, tmp_path):
    real("gemma3")
    log = [GEMINI | {"startTime": f"2026-03-02T{hour}:00:00Z"} for hour in (10, 11)]
    pd.DataFrame(log).rename(columns=spell).to_parquet(tmp_path / "log.parquet")
    table = measure(tmp_path / "log.parquet", chat=True).drop(columns="corpus")
    pd.testing.assert_frame_equal(table, measure(Corpus(log), chat=True).drop(columns="corpus"))
    assert (table.tokens.item() > 3600, table.cacheable_tokens.item()) == (True, 0)


def test_a_loggers_dotted_keys_leave_the_objects_beside_them_whole():
    record = gpt("gpt-5")
    assert bill([record | {"response.status_code": 200, "request.id": "7"}]) == bill([record])


@pytest.mark.parametrize(
    "fields",
    [
        {"timestamp": "2025-10-09 01:30:00 UTC"},
        {"timestamp": "2025-10-09 03:30:00 +0200 CEST"},
        {"date": "Thu, 09 Oct 2025 01:30:00 GMT"},
        {"timestamp": "10/09/2025 1:30:00 AM"},
        {"timestamp": "2025-10-08T20:30:00-05:00"},
        {"date": "2025-10-09", "time": "12ms", "response": {"created": 1759973400}},
    ],
)
def test_a_time_is_read_as_databases_and_servers_write_it(fields):
    assert chat.read_request({"messages": HELLO} | fields).time == datetime(2025, 10, 9, 1, 30, tzinfo=UTC)


def test_a_request_that_fits_gpt_5s_window_but_not_its_input_is_mentioned():
    [row] = bill([{"messages": [{"role": "user", "content": "tide " * 280_000}]}], "gpt-5")
    assert row["over_window"] == 0 and "1 request is over 272,000 tokens" in row["caveats"]


@pytest.mark.parametrize("tokens", ["2,000", "2.000", "2\u202f000", "2000.0"])
def test_a_spreadsheets_title_blank_row_and_grouped_digits_change_nothing(tokens, tmp_path):
    row = {"model": "gpt-5", "messages": json.dumps(HELLO), "prompt_tokens": tokens, "completion_tokens": 50}
    table = pd.DataFrame([row]).to_csv(index=False, sep=";")
    (tmp_path / "log.csv").write_text(f"Our calls;;;\n{table}  \n", encoding="utf-8")
    frame = measure(tmp_path / "log.csv", chat=True)
    assert frame[["documents", "logged_tokens", "complete"]].to_numpy().tolist() == [[1, 2000, True]]


def test_usage_that_lacks_a_figure_gives_no_logged_cost():
    [row] = bill([gpt("gpt-5"), gpt("gpt-5", usage={"prompt_tokens": "n/a", "completion_tokens": 50})])
    assert row["logged_cost"] is None and "usage of 1 request lacks" in row["caveats"]


@pytest.mark.parametrize(
    "record",
    [
        gpt(
            "gpt-5",
            usage={
                "prompt_tokens": 90,
                "completion_tokens": 9,
                "prompt_tokens_details": {"audio_tokens": 70},
            },
        ),
        gpt("gpt-5", choices=None, output=[{"type": "web_search_call", "status": "completed"}]),
        GEMINI
        | {"usageMetadata": GEMINI["usageMetadata"] | {"promptTokensDetails": [{"modality": "AUDIO"}]}},
        GEMINI | {"candidates": [{"groundingMetadata": {"webSearchQueries": ["ferry"]}}]},
    ],
)
def test_charges_that_we_do_not_price_give_no_logged_cost(record, real):
    real("gemma3")
    [row] = bill([record])
    assert row["logged_cost"] is None and "charges for media or hosted tools" in row["caveats"]


def test_a_gateways_key_makes_no_batch():
    record = {"key": "team-a", "request": GEMINI, "latency": 0.4}
    assert chat.read_request(record).tier is None
