"""On a prompt: screens, lenses and advice."""

from ledger_gate.daemon.entrypoint import run

run("user_prompt_submit")
