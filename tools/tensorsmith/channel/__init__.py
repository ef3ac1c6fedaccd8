"""A folder of packages that conda can install from."""
