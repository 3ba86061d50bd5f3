import io

import pytest

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of
from vouchline_shared.inputs.streams import Stream, decode

WORDS = ["5 µg", "38 °C", "José", "Müller", "Søren Ødegård", "O’Brien", "×10³/µL", "Šimek", "€5"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", [*WORDS, "µ", ""])
def test_one_sign_is_enough(word, encoding):
    assert text_of(word.encode(encoding)) == word


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("word", [*WORDS, "≥ 5", "Nguyễn", "李明"])
def test_a_short_table_in_unicode(word, encoding):
    assert text_of(f"id,value\r\n1,{word}\r\n".encode(encoding)) == f"id,value\n1,{word}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [*range(2**13 - 3, 2**13 + 1), *range(2**20 - 3, 2**20 + 1)])
@pytest.mark.parametrize("sign", "µ€é")
def test_the_first_sign_may_come_late_and_at_the_end_of_a_block(sign, before, encoding):
    text = "a" * before + f"{sign}g\n"
    assert text_of(text.encode(encoding))[before - 1 :] == f"a{sign}g\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "start",
    [
        *("BMI", "ID3", "MZ", "PAR1", "OTTO", "dex\n", "\x1b[0m"),
        '<?xml version="1.0" encoding="windows-1252"?>',
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<?xml version="1.0" encoding="UTF-16"?>',
    ],
)
def test_the_first_words_do_not_mislead(start, encoding):
    text = f"{start} Müller takes 5 µg a day.\n"
    assert text_of(text.encode(encoding)) == text


def test_a_cut_through_a_character_spoils_no_other():
    assert text_of("5 µg, 6 µ".encode()[:-1]).startswith("5 µg, 6 ")


def test_all_lines_before_damage_are_delivered():
    content = io.BytesIO("5 µg\n".encode("cp1252") * 20_000)

    def read(size):
        if more := content.read(size):
            return more
        raise EOFError

    lines = []
    with pytest.raises(InputError, match="cut off"):
        lines.extend(decode(Stream(read))[1])
    assert lines == ["5 µg\n"] * 20_000


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
@pytest.mark.parametrize("repeats", [1, 50])
def test_joined_files_may_have_been_saved_differently(encodings, repeats):
    first, second = "Müller takes 5 µg.\n" * repeats, "Renée: 38 °C\n"
    content = first.encode(encodings[0]) + second.encode(encodings[1])
    assert text_of(content) == first + second
