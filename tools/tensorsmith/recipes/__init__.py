"""The tool's view of the recipes: the files written for them, and what they will make."""
