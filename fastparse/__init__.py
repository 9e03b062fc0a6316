"""The compiled hot path: splitting lines, looking up addresses and aggregating."""
