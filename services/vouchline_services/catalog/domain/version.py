"""Which compiler made a rule. Stored trials are compiled anew when this changes."""

# A digest of the compiler's sources. A test says what it should be after any edit.
COMPILER_VERSION = "b5b2ce5f478b"
