import sys

from pydoop_jobs.cli import main

sys.exit(main())
