"""`pack`, which gathers an environment for machines that have no network."""
