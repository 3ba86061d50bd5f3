"""Events, artifact schemas, workflows and permissions. Nothing here does I/O."""
