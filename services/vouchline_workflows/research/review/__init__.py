"""The front door for research: it splits a user's file into what each step may see."""
