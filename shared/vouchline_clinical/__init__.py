"""Clinical knowledge that several roles share: terms, units, FHIR and notes."""
