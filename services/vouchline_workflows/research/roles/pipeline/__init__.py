"""The pipeline builder: reads the counts, pins the design, and fits it."""
