from xlfast.cli.drop_ins import DropIns

command = DropIns("vecmap", help="Run VecMap's scripts, with their own flags and output.")
