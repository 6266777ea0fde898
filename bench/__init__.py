"""The measurements behind the figures in the docs. `python -m bench --help` lists them."""
