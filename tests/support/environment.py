"""Settings for code that runs in the test's own process."""

import os
from unittest.mock import patch


def configured(settings, make, *arguments, **options):
    """What `make` gives while these are the only variables of Vouchline's."""
    others = {name: text for name, text in os.environ.items() if not name.startswith("VOUCHLINE_")}
    with patch.dict(os.environ, others | settings, clear=True):
        return make(*arguments, **options)
