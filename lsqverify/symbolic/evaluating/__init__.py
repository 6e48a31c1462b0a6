"""A derived formula on numbers: exactly, and in floating point."""
