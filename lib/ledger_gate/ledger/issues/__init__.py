"""Leads from a long text, such as an issue or a traceback, to the definitions to change."""
