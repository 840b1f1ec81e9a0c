"""The command line. `main` loads the module of the command's name; `formats` writes findings."""
