"""The perceptron, the multi-layer perceptron and the self-organising map.

The modules here do not need scikit-learn. The estimators that wrap them do, so they are imported on
first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
