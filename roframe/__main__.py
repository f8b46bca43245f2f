"""`python -m roframe`"""

from roframe.cli import main

if __name__ == "__main__":
    main(prog_name="roframe")
