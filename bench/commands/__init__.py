"""Subcommands that measure. Each has `add_arguments(parser)` and `run(args)`."""
