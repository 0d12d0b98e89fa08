"""Where the package says why it took a slower path."""

import logging

log = logging.getLogger("kfold_jupyter")
