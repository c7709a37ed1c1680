from xlfast.cli.main import main

main()
