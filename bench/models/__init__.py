"""Subcommands that write the models to measure on."""
