"""What the front end and the interpreter allow."""

import sys

# Colab cannot update widgets from a thread, and Pyodide has no threads.
HAS_THREADS = "google.colab" not in sys.modules and sys.platform != "emscripten"
