"""Who uses what: facts about each file, resolved when a question is asked."""
