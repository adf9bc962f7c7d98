"""The rule language, and the rules of a policy in a form that is quick to match."""
