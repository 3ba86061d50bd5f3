"""Finalizes a screening once the verifier and a person have both spoken."""
