"""Writes the index to standard output."""

import sys

import orjson

from vouchline_shared.clinical.terms.building.assembly import build_index

sys.stdout.buffer.write(orjson.dumps(build_index()))
