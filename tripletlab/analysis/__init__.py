"""From recordings to reports, for one participant or a whole study."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"study": ["analyze"]})
