from ledger_gate.cli.main import main

main()
