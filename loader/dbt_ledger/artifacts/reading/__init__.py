"""Read artifacts: bytes in, a known kind with undecoded sections out."""
