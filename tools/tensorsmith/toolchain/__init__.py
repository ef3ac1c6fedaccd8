"""The locked environment in which conda-build, boa and conda-smithy run."""
