"""The part of this workflow that runs in the review service."""
