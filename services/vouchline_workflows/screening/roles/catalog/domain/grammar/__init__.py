"""From one criterion's words to its rule: tag, chunk, parse, build."""
