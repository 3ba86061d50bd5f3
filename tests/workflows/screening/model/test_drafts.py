"""Rules that a model drafts, and what drops them."""

import pytest

from tests.support.scripted_model import Raw, in_turn
from tests.workflows.screening.model.samples import criterion
from vouchline_contracts.views.protocols import Corrections
from vouchline_contracts.views.trials import Trial
from vouchline_shared.errors import InputError
from vouchline_shared.work.executor import Executor
from vouchline_workflows.screening.roles.catalog.corrections import propose
from vouchline_workflows.screening.roles.catalog.domain import rule_from_yaml
from vouchline_workflows.screening.roles.catalog.domain.editing.drafts import check_draft
from vouchline_workflows.screening.roles.catalog.drafting import Drafter
from vouchline_workflows.screening.settings import ModelSettings

UNREAD = "7% or more HbA1c"
SOUND = {"measurement": "HbA1c", "at_least": 7, "unit": "%"}
TRIAL = Trial(trial_id="T", criteria_text=f"Inclusion Criteria:\n* Asthma\n* {UNREAD}")


@pytest.mark.parametrize(
    ("text", "rule", "reason"),
    [
        ("Gout or asthma", "any: [{condition: gout}, {condition: asthma}]", None),
        ("Gout or asthma", "all: [{condition: gout}, {condition: asthma}]", "account"),
        ("Gout or asthma", "condition: gout", "account"),
        ("Gout", "condition: asthma", "doesn't name asthma"),
        ("Gout", "not: {condition: gout}", "account"),
        ("Gout that spoils golf", "condition: gout", "account"),
        ("Stroke within 6 months", "{condition: stroke, within: 6 months}", None),
        ("Stroke within 6 months", "{condition: stroke, within: 3 months}", "account"),
        ("At least 18 years of age", "{age: years, at_least: 18}", None),
        ("At least 18 years of age", "{age: years, at_most: 18}", "name|account"),
        ("ALT > 100 U/L", "{measurement: ALT, at_least: 100, unit: U/L}", "account"),
        ("Liver failure", "visit: Liver failure", "visit"),
        ("Gout", "unknown: Gout", "settle nothing"),
        ("Gout", "all: [{condition: gout}, {unknown: golf}]", "not in the criterion"),
    ],
)
def test_a_draft_must_account_for_the_criterions_words(terms, text, rule, reason):
    unread = criterion(text).model_copy(update={"corrected": False})
    if reason is None:
        assert check_draft(rule_from_yaml(rule, terms), unread, terms) is None
    else:
        with pytest.raises(InputError, match=reason):
            check_draft(rule_from_yaml(rule, terms), unread, terms)


@pytest.fixture
def draft(server, terms):
    async def run(*replies):
        server.script = in_turn(*replies)
        settings = ModelSettings(url=server.url, name="tiny")
        drafter = Drafter(settings, Executor("catalog", {}), terms)
        await drafter.draft(propose(TRIAL, None, Corrections(), (), terms))
        proposal = propose(TRIAL, None, Corrections(), drafter.edits, terms)
        assert proposal.can_be_approved
        return [(c.criterion.understood, c.drafted_by) for c in proposal.criteria], drafter.notices

    return run


async def test_only_what_was_not_understood_is_sent_and_a_refusal_goes_back_once(draft, server):
    criteria, notices = await draft({"rule": SOUND | {"at_least": 8}}, {"rule": SOUND})
    assert criteria == [("whole", None), ("whole", "tiny")]
    assert "drafted 1 of the 1" in notices[0]
    assert [each.criterion for each in server.requests] == [UNREAD, UNREAD]
    assert "That was refused" in server.requests[1].text


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"rule": SOUND | {"at_least": 8}}, "doesn't account for"),
        ({"rule": {"condition": "zorbitis"}}, "can't be read"),
        ({"rule": None}, "found no rule"),
        ("Gladly!", "held none"),
        (Raw(503), "HTTP status 503"),
    ],
)
async def test_a_bad_reply_changes_nothing_and_the_reason_is_given(draft, reply, reason):
    criteria, notices = await draft(reply, reply)
    assert criteria == [("whole", None), ("none", None)]
    assert reason in notices[-1]
