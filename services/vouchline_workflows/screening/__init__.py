"""Pre-screens patients for clinical trials."""
