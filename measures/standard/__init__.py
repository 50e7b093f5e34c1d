"""The laws that a tape draws from directly, as formulas."""
