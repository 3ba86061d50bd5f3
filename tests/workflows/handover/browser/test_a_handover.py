from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.browser import look, press
from tests.support.ward import allergy, bundle_of, night

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_doctor_reads_the_ward_then_a_patient_and_acknowledges(page, stack):
    ward, names = f"Ward {uuid4().hex[:6]}", [uuid4().hex[:8] for _ in range(2)]
    marked = allergy(MARKUP, names[1], id="marked")
    records = [bundle_of(*night(names[0], ward)), bundle_of(*night(names[1], ward), marked)]
    stack.import_patients(*({"bundle": each} for each in records))

    page.get_by_role("link", name="Handover").click()
    page.get_by_label("A ward").fill(ward)
    page.get_by_label("Cutoff").fill("2026-06-15T08:00")
    page.get_by_label("Time zone").fill("Asia/Shanghai")
    press(page, "Make the page")
    expect(page.locator(".bed")).to_have_count(2)
    expect(page.get_by_text(MARKUP)).to_be_visible()
    look(page, "ward")

    page.get_by_role("link", name=f"Invented {names[0]}").click()
    expect(page.locator("main section").first).to_contain_text("To confirm")
    expect(page.locator("#to_confirm")).to_contain_text("ceftriaxone")
    expect(page.locator("#vitals svg circle")).to_have_count(8)
    expect(page.locator("#labs tr", has_text="Sodium")).to_contain_text("Low")
    expect(page.locator("#administrations tr", has_text="ceftriaxone")).to_contain_text("Not given")
    look(page, "handover")

    page.get_by_role("link", name="Source: Potassium").click()
    expect(page.locator("dialog")).to_contain_text("is left out of this record")
    assert "6.3" not in page.inner_text("body")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="简体中文").click()
    expect(page.locator("#labs tr", has_text="Potassium")).to_contain_text("待出结果")
    press(page, "确认已阅")
    expect(page.locator("#acknowledged")).to_contain_text("已阅 Study desk")
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    look(page, "handover-printed")
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1
