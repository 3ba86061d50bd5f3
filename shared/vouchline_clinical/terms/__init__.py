"""Diseases, drugs, procedures and measurements: their names, codes and hierarchy."""
