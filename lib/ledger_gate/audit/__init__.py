"""The audit trail: a hash-chained JSON line for each row of the journal."""
