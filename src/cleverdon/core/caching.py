"""`cached_property` without the lock that it has in Python 3.11, which is slow and is shared by all instances."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:
    import functools

    class cached_property(functools.cached_property):
        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = self.func(instance)
            object.__setattr__(instance, self.attrname, value)  # to touch `__dict__` would slow all its attributes
            return value


__all__ = ["cached_property"]
