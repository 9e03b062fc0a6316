"""The Pydoop classes that both engines run."""
