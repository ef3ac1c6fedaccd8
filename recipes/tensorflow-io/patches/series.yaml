# The patches of each origin and line, in order. A wheel's apply to site-packages.
wheel:
source:
