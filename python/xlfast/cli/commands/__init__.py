"""One module for each `xlfast` command, named as the command and defining `command`.

They import the library inside their functions, so that `--help` stays quick.
"""
