"""Fuse classifiers on a table, and learn honestly whether it helped.

The public names are listed in ``__init__.pyi``. Each loads on first use, so importing the package costs nothing.
"""

import lazy_loader

__version__ = "1.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
