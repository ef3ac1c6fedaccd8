# The patches of each origin and line, in order. A wheel's apply to site-packages, whichever way
# the wheel came. The source's apply to the tree before it is built.
wheel:
  2.14.0:
    - apply-environment-settings.patch
  2.16.2:
    - apply-environment-settings.patch
  2.17.1:
    - apply-environment-settings.patch
  2.20.0:
    - apply-environment-settings.patch
    - keep-symbols-private.patch
  2.21.0:
    - apply-environment-settings.patch
    - keep-symbols-private.patch
  2.22.0:
    - apply-environment-settings.patch
source:
