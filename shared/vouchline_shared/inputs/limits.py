"""How large and deep an input may be, as docs/screening/reference/file-formats.md states."""

import orjson

from vouchline_shared.errors import InputError

MEGABYTE = 1024 * 1024

RECORD_BYTES = 512 * MEGABYTE
NOTE_BYTES = 10 * MEGABYTE
PROTOCOL_BYTES = 10 * MEGABYTE
NESTING = 100
ARCHIVE_LAYERS = 6
# An archive may always grow to EXPANSION_BYTES, and beyond that to EXPANSION_RATIO times its size.
EXPANSION_BYTES = 1024 * MEGABYTE
EXPANSION_RATIO = 200

_ORJSON_NESTING = 254


def too_large(what: str, limit: int) -> InputError:
    return InputError(f"{what} is larger than the limit of {limit // MEGABYTE} MB")


def too_deep() -> InputError:
    return InputError(f"the content is nested deeper than the limit of {NESTING} levels")


def check_nesting(value: object) -> None:
    # orjson stops at a fixed depth, and walks a large record far faster than Python can.
    for _ in range(_ORJSON_NESTING - NESTING):
        value = [value]
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        if "recursion" in str(error).lower():
            raise too_deep() from None
        raise InputError("the content holds a number or character that JSON can't carry") from None
