"""The density of a measure as an expression on boxes, and what is read off it: modes and information."""
