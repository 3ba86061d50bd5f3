"""Writes the index to standard output."""

import gc
import sys

import orjson

from vouchline_clinical.terms.building.assembly import build_index

gc.disable()  # Nothing here is garbage, and looking for it takes a fifth of the time.
sys.stdout.buffer.write(orjson.dumps(build_index()))
