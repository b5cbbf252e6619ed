#!/usr/bin/env python3
from studyplatform.cli import main

if __name__ == "__main__":
    main()
