"""`audit`, which checks a channel without running its code."""
