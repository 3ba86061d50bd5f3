"""A site's own codes, synonyms and look-back periods."""
