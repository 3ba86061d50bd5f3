"""Studies and literature reviews, behind gates."""
