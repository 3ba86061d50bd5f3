import random

import pytest

from vouchline_clinical.markup.layout import flatten

BOX = "<input type=checkbox>"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p>No history\n   of <b>stroke</b>.</p><div>Gout</div>", "No history of stroke.\nGout"),
        ("<head><title>Gout</title><style>p{}</style><body>a<script>b</script><!-- c -->", "a"),
        ("Hb&nbsp;&lt;9 &amp; M&eacute;ni&#232;re, R&D, 3 < 4", "Hb <9 & Ménière, R&D, 3 < 4"),
        ("dia&shy;betes<br>gout<br><br>asthma", "diabetes\ngout\n\nasthma"),
        ("<h2>Family <i>history</i></h2>Gout<h3></h3>Asthma", "## Family history\nGout\nAsthma"),
        ("<ul><li>a<ol><li><p>b</p><li>c</ol><li></li><li>d</ul>e", "- a\n  - b\n  - c\n- d\ne"),
        ("<dl><dt>Gout<dd><p>No</p><dt>Drugs:</dt>\n<dd>a<dd>b</dl>", "Gout: No\nDrugs: a; b"),
        ("<table><caption>Labs<tr><th>a<th><th>c<tr><td colspan=2>d<td>e</table>f",
         "## Labs\n| a | | c |\n| d | | e |\nf"),
        ("<table><tr><td rowspan=2>Mother<td>gout<tr><td>stroke</table>",
         "| Mother | gout |\n| | stroke |"),
        ("<table><tr>\n<td><p>a</p><p>b|c</p></td>\n<td>d<br>e</td></tr>", "| a; b¦c | d e |"),
        ("<table><td><h3>Family history</h3><ul><li>gout</ul>", "| Family history: gout |"),
        (f"{BOX}Gout <input type=RADIO checked>Asthma", "[ ] Gout [x] Asthma"),
        ("Gout:<select><option>Yes<option selected>No</select>", "Gout: No"),
        ("Gout: <select><option>Yes</option><option>No</option></select>", "Gout: ___"),
        ("Hb <input value='9 &amp; up'> K <input><input type=hidden value=4>", "Hb 9 & up K ___"),
        ("a <textarea></textarea> b <textarea>c\nd</textarea>", "a ___ b c\nd"),
        ("<img src=box.png> Gout", "[image] Gout"),
        ("4 x 10<sup>9</sup>/L", "4 x 10^9/L"),
        ("<pre>Hb    9\nK     4</pre>", "Hb    9\nK     4"),
        ("a, <s>b <b>c</b><br>d</s> e <del>f</del>", "a, ~~b c~~\n~~d~~ e ~~f~~"),
        ("<p><strike>a</p><p>b</strike> c", "~~a~~\n~~b~~ c"),
        ("<p hidden>a<p>b<div style='DISPLAY: none'><li>c</div>d", "~~a~~\nb\n- ~~c~~\nd"),
        ("<table><tr class='x old'><td>a<td>b<tr><td>c</table>"
         "<style>/* } */ p, tr.old {text-decoration: line-through}</style>",
         "| ~~a~~ | ~~b~~ |\n| c |"),
        ("<![if !supportLists]>a<![endif]><![what]> b", "a b"),
        ("Gout <a href='x>No stroke", "Gout ~~<a href='x>No stroke~~"),
        ("<table><tr><td></td></tr></table>", ""),
    ],
)  # fmt: skip
def test_layout(source, text):
    assert flatten(source).text == text


@pytest.mark.parametrize(
    ("shown", "written"),
    [
        ("ver", "ver"),
        ("Fever & co", "Fever &amp;\n co"),
        ("| Stroke | No |", "Stroke</td><td>No"),
        ("[ ] Gout", f"{BOX}Gout"),
    ],
)
def test_a_span_leads_to_its_source_and_back(shown, written):
    source = f"<p>\r\n\U0001f600 Fever &amp;\n cough<table><td>Stroke</td><td>No</table>{BOX}Gout"
    flat = flatten(source)
    start = flat.text.index(shown)
    span = flat.source_span((start, start + len(shown)))
    assert source[slice(*span)] == written
    assert flat.text[slice(*flat.text_span(span))] == shown.strip("| ")


def test_any_soup_of_tags_is_laid_out_and_every_word_traced():
    tags = "p s li ul dl dt dd td tr table h1 select option textarea sup br pre input".split()  # noqa: SIM905
    parts = [f"<{slash}{tag}>" for tag in tags for slash in ("", "/")]
    parts += ["<", "<!", "<![", "<!--", "&", "&#", "'", ">", " ", "\n", *[" word "] * 9]
    chance = random.Random(1)
    for _ in range(500):
        source = "".join(chance.choices(parts, k=30))
        flat = flatten(source)
        if (start := flat.text.rfind("word")) >= 0:
            assert source[slice(*flat.source_span((start, start + 4)))] == "word", source
