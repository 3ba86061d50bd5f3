"""What the roles of a literature review, and the commands that need no stack, share."""
