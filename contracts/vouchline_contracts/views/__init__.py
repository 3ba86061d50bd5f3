"""The parts of a run's published answer, `RunView`. They change only by growing."""
