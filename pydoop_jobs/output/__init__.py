"""Results in the forms that users ask for, written whole or not at all."""
