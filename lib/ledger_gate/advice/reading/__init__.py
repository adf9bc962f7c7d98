"""Reading a task as developers type it: its files, its clauses and the terms in them."""
