"""Runs the command as `python -m studyplatform`, which is how the supervisor starts its children."""

from studyplatform.cli import main

if __name__ == "__main__":
    main()
