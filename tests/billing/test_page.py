"""What the Requests page says of saved logs. tests/browser/test_requests.py drives the rest."""

import pytest
from streamlit.testing.v1 import AppTest

from core import Corpus, TokenloupeError, measure
from tests.billing.test_bill import IMAGE, served
from tests.conftest import ROOT
from tests.promises.test_stored_data import restore
from tests.shown import tables_of
from ui.parts import managing
from ui.shell import limits, running


def opened(**link):
    app = AppTest.from_file(ROOT / "Home.py", default_timeout=120).switch_page("pages/6_Requests.py")
    app.query_params.update(link)
    app.run()
    assert not (app.exception or app.error or app.warning)
    answer = next(each.proto.body for each in app.get("html") if 'class="tl-answer"' in each.proto.body)
    return answer, tables_of(app)


def test_a_log_of_store_format_2_opens_by_its_old_link_keys(data_folder):
    restore("format-2", data_folder)
    answer, tables = opened(log="log", requests="3000", price="2000", p="plain:1000", window="16")
    assert "plain is cheapest: $47.00 a month." in answer
    assert list(tables["bill"].monthly_cost) == ["47.00", "94.00"]
    assert list(tables["windows"].over_window) == ["1", "1"]


@pytest.mark.filterwarnings("ignore::core.TokenloupeWarning")
def test_a_floor_says_so_and_logged_usage_stands_beside_our_count(real):
    real("o200k")
    record = served("gpt-5", 900, 0, 100)
    record["request"]["messages"] = [IMAGE]
    frame = measure(Corpus([record]), chat=True, save="a")
    answer, tables = opened(log="a", requests="1000000")
    [row] = tables["bill"].to_dict("records")
    assert f"gpt-5 costs at least ${frame.cost.item() * 1e6:,.2f} a month" in answer
    assert (row["logged_tokens"], row["monthly_cost_detail"]) == ("900", "at least")
    assert "Images" in row["caveats"]


def test_a_saved_log_with_many_models_on_one_tokenizer_is_drawn(real):
    real("o200k")
    models = ["gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini", "gpt-4.1-nano"]
    models += ["gpt-5", "gpt-5-mini", "gpt-5-nano", "o3"]
    measure(Corpus([served("gpt-5", 12, 0, 5)]), models, chat=True, save="a")
    assert len(opened(log="a")[1]["bill"]) == len(models)


def pasted(text):
    app = AppTest.from_file(ROOT / "Home.py", default_timeout=120).switch_page("pages/6_Requests.py")
    app.query_params.update({"request": text, "t": "mistral-nemo"})
    app.run().session_state["requests.slot"].job.wait()
    return app.run()


def test_half_a_pasted_request_is_a_hint_and_a_crash_is_an_error(monkeypatch):
    app = pasted('{"messages": [')
    assert not app.error and "JSON" in app.info[0].value
    monkeypatch.setattr(running, "machine_memory", lambda: 1000)  # So the worker is ended at once.
    app = pasted('{"messages": [{"role": "user", "content": "Hello"}]}')
    assert not app.info and "more memory than the server can spare" in app.error[0].value


def test_a_shared_server_refuses_one_name_too_many_but_lets_one_be_replaced(monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_SHARED", "1")
    taken = [f"log {number}" for number in range(limits.SHARED.saved_of_a_kind)]
    managing.check_room("new", taken[1:])
    managing.check_room(taken[0], taken)
    with pytest.raises(TokenloupeError, match="keeps 10 of each kind"):
        managing.check_room("new", taken)
