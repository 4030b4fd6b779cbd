"""A long log is counted in several processes, with the figures and the errors of one."""

import multiprocessing
import os
import signal

import pytest

from core import TokenloupeError, measure
from core.billing import dispatch, records
from core.errors import Cancelled
from core.jobs.measure import MeasureJob
from core.resolve.lookup import Resolver
from tests.billing import agents
from tests.billing.test_logs import REQUESTS, write_log, write_models

pytestmark = pytest.mark.filterwarnings("ignore::core.TokenloupeWarning")


def pool():
    return {child.pid for child in multiprocessing.active_children()}


@pytest.fixture
def spread(monkeypatch):
    """Make a short log count as a long one, and give a function that lists the processes of its pool."""
    monkeypatch.setattr(records, "REQUESTS_AT_ONCE", 2)
    monkeypatch.setattr(dispatch, "PROCESSES", 2)
    monkeypatch.setattr(dispatch, "LONG_LOG", 3)
    others = pool()
    return lambda: list(pool() - others)


def test_processes_give_the_figures_notes_and_rows_of_one(spread, monkeypatch, tmp_path):
    monkeypatch.setattr(dispatch, "HUGE_RECORD", 9000)
    huge = {"messages": [{"role": "user", "content": "tide " * 2000}]}
    agent = list(agents.agent_log(2, 4, faults=["system_prompt"], system_words=40))
    log = write_log(tmp_path / "log.jsonl", [*agent, *REQUESTS, huge, {"note": "no chat"}, *agent])
    models, most = write_models(tmp_path), []

    def bill(name):
        job = MeasureJob(log, models, chat=True, price=1, per_document=tmp_path / name)
        result = job.run(Resolver(), lambda *_: most.append(len(spread())))
        return result.rows, result.notes, (tmp_path / name).read_bytes()

    several = bill("several.csv")
    assert max(most) == 2 and not spread()
    monkeypatch.setattr(dispatch, "PROCESSES", 1)
    most.clear()
    assert bill("one.csv") == several and max(most) == 0
    assert several[0][0]["cacheable_tokens"] and several[0][0]["refused"]


def test_a_process_that_is_killed_gives_an_error_and_no_bill(spread, tmp_path):
    killed = []

    def kill():
        if not killed and (running := spread()):
            killed.append(os.kill(running[0], signal.SIGKILL))

    job = MeasureJob(write_log(tmp_path / "log.jsonl", REQUESTS * 20), write_models(tmp_path), chat=True)
    with pytest.raises(TokenloupeError, match="A process that counted the log was ended"):
        job.run(Resolver(), lambda *_: kill())
    assert not spread()


def test_cancelling_ends_the_processes(spread, tmp_path):
    def cancel(*_):
        if spread():
            raise Cancelled

    job = MeasureJob(write_log(tmp_path / "log.jsonl", REQUESTS * 20), write_models(tmp_path), chat=True)
    with pytest.raises(Cancelled):
        job.run(Resolver(), cancel)
    assert not spread()


def test_a_late_line_that_is_not_json_stops_the_bill(spread, tmp_path, monkeypatch):
    log = agents.write(tmp_path / "log.jsonl", agents.agent_log(40, 10, system_words=10))
    log.write_text(log.read_text() + '{"messages": [')
    monkeypatch.setattr(records, "REQUESTS_AT_ONCE", 100)
    with pytest.raises(TokenloupeError, match="line 401: this is not valid JSON"):
        measure(log, write_models(tmp_path)[0], chat=True)
    assert not spread()
