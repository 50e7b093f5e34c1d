"""The one way into users' code."""
