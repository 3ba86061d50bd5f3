"""The omics specialist: figures, enrichment, a methods text, and claims that point at rows."""
