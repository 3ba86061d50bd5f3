"""From a protocol's text to its separate criteria. Knows layout and headings, but no medicine."""
