"""What review does for a workflow whose plugin says nothing, or is gone."""

from types import SimpleNamespace

import pytest

from vouchline_contracts.api import ResumeBody, RunView, Scope
from vouchline_contracts.registry import PluginError
from vouchline_services.review.extension import Extension, Hooks, MissingPluginHooks
from vouchline_services.review.tokens import Caller
from vouchline_shared.refusals import Refusal

RUN, PAUSE, DECISION = SimpleNamespace(workflow="visits"), SimpleNamespace(is_open=True), object()


async def decide(hooks, **body):
    return await hooks(None).complete(DECISION, RUN, PAUSE, ResumeBody(**body), None)


async def test_a_run_whose_plugin_is_left_out_can_be_rejected_but_not_approved():
    assert await decide(MissingPluginHooks, approved=False) is DECISION
    with pytest.raises(Refusal, match="not_running"):
        await decide(MissingPluginHooks, approved=True)


async def test_a_referral_is_not_dropped_in_silence_from_a_run_that_makes_none():
    assert await decide(Hooks, approved=True) is DECISION
    with pytest.raises(Refusal, match="invalid_referral"):
        await decide(Hooks, approved=True, refer=["NCT00000001"])


async def test_a_limited_token_reaches_no_run_and_one_without_identify_no_output():
    with pytest.raises(Refusal, match="out_of_scope"):
        await Hooks(None).check_scope(RUN, Scope(wards=["4 East"]))
    view = RunView.model_construct(outputs={"schedule": {"participant": "P-014"}})
    assert Hooks(None).mask(view, {}).outputs == {}


async def test_nobody_approves_outputs_that_are_hidden_from_them():
    class OfAFile(Hooks):
        request = ResumeBody

    blind = Caller("t1", "Blind", frozenset({"decide"}))
    with pytest.raises(Refusal, match="forbidden"):
        await OfAFile(None).complete(DECISION, RUN, PAUSE, ResumeBody(approved=True), blind)


def test_a_broken_template_is_named_before_a_start(tmp_path):
    (tmp_path / "visits.html").write_text("{% for each in visits %}\n{% endfo %}")
    with pytest.raises(PluginError, match="visits.html, line 2"):
        Extension(templates=tmp_path).check()
