"""Neural networks trained by search."""

__all__: list[str] = []
