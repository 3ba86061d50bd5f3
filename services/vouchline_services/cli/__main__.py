import sys

from vouchline_services.cli import main

sys.exit(main())
