"""The client of the optional language model, which eligibility and the catalog share."""
