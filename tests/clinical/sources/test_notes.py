import pytest

from tests.clinical.sources.resources import binary, document, resource
from tests.support.fhir_server import outcome
from tests.support.loopback import Reply
from vouchline_clinical.fhir.attachments import attachment_text
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.sources import read_record
from vouchline_shared.inputs import limits

TEXT = "Had a stroke in Besançon."


async def fetched(server):
    return parse_patient((await read_record(server, "ann")).as_content())


def text_at(record, url):
    return attachment_text(record.resources.get(record.aliases.get(url, url)))


@pytest.mark.parametrize("url", ["Binary/b", "{}/Binary/b", "Binary/b?_format=json"])
@pytest.mark.parametrize("kind", ["text/plain; charset=iso-8859-1", "text/html;charset=iso-8859-1"])
async def test_a_note_is_the_same_in_either_form(connect, site, url, kind):
    url = url.format(site.url)
    site.add(document("note", (kind.partition(";")[0], url)), binary("b", TEXT, kind, "latin-1"))
    as_json = await fetched(connect())
    site.raw_binaries = True
    assert await fetched(connect()) == as_json
    assert text_at(as_json, url) == TEXT


async def test_the_attachment_says_what_the_answer_leaves_out(connect, site):
    site.add(document("note", ("text/plain; charset=cp1252", "Binary/b")))
    site.fail("/Binary/b", 406, times=1)
    site.fail("/Binary/b", Reply(body=TEXT.encode("cp1252")))
    assert text_at(await fetched(connect()), "Binary/b") == TEXT


async def test_only_readable_renditions_of_standing_notes_are_fetched(connect, site):
    site.add(
        document("note", ("text/rtf", "Binary/rtf"), ("text/html", "Binary/html")),
        document("void", ("text/plain", "Binary/void"), status="entered-in-error"),
        resource("DiagnosticReport", "scan", "ann", presentedForm=[{"url": "Binary/untyped"}]),
        binary("html", "<p>Gout</p>", "text/html"),
        binary("untyped", TEXT),
    )
    record = await fetched(connect())
    assert [text_at(record, f"Binary/{each}") for each in ("html", "untyped")] == [
        "<p>Gout</p>",
        TEXT,
    ]
    assert len(site.asked("/Binary/")) == 2


@pytest.mark.parametrize(
    "answer",
    [
        403,
        404,
        Reply(body=outcome()),
        Reply(body=binary("other", TEXT)),
        Reply(body=binary("b", "%PDF", "application/pdf")),
        Reply(body=binary("b", "")),
        Reply(body=binary("b", "x" * 1100)),
        Reply(body=b"x" * 9000),
        Reply(200, b"<html>Sign in", {"Content-Type": "text/html"}),
    ],
)
async def test_a_note_that_cannot_be_had_stays_a_link(connect, site, monkeypatch, answer):
    monkeypatch.setattr(limits, "NOTE_BYTES", 1000)
    site.add(document("note", ("text/plain", "Binary/b"), ("text/plain", "Binary/c")))
    site.add(binary("c", TEXT))
    site.fail("/Binary/b", answer)
    record = await fetched(connect())
    assert [key for key in record.resources if "Binary" in key] == ["Binary/c"]
    assert "DocumentReference/note" in record.resources and record.unavailable == ()


async def test_an_outage_makes_the_notes_unavailable_without_waiting_for_each(connect, site):
    site.add(*(document(f"n{n}", ("text/plain", f"Binary/{n}")) for n in range(20)))
    site.fail("/Binary/", 503)
    assert (await fetched(connect())).unavailable == ("DocumentReference",)
    assert len({seen.path for seen in site.asked("/Binary/")}) == 4


async def test_a_full_record_keeps_its_newest_notes(connect, site, monkeypatch):
    for year in (2024, 2026, 2025):
        site.add(document(f"n{year}", ("text/plain", f"Binary/{year}"), date=f"{year}-01-01"))
        site.add(binary(str(year), "x" * 9000))
    monkeypatch.setattr(limits, "RECORD_BYTES", 30_000)
    notes = {key for key in (await fetched(connect())).resources if "Binary" in key}
    assert notes == {"Binary/2025", "Binary/2026"}


@pytest.mark.parametrize("is_configured", [False, True])
async def test_a_file_store_is_asked_only_if_configured(connect, site, elsewhere, is_configured):
    url = f"{elsewhere.origin}/notes/1.txt?sig=a%2Fb"
    site.add(document("note", ("text/plain", url)))
    elsewhere.fail("/notes", Reply(200, TEXT.encode(), {"Content-Type": "text/plain"}))
    record = await fetched(connect(ORIGINS=elsewhere.origin if is_configured else ""))
    assert text_at(record, url) == (TEXT if is_configured else None)
    assert len(elsewhere.requests) == is_configured


@pytest.mark.parametrize("url", ["Patient/bo", "Patient/$export", "Binary/../Patient/bo"])
async def test_an_address_under_the_base_must_be_a_binarys(connect, site, url):
    site.add(document("note", ("text/plain", url)))
    await fetched(connect())
    assert [seen.path for seen in site.asked("/Patient/")] == ["/fhir/Patient/ann"]
