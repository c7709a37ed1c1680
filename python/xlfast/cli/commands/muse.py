from xlfast.cli.drop_ins import DropIns

command = DropIns("muse", help="Run MUSE's scripts, with their own flags and output.")
