"""A folder of packages that conda can install from, and the check made on the way in."""
