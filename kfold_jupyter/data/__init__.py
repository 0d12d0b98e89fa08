"""The table, the target and the columns that steer an evaluation, read and checked once."""
