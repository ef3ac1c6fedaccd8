def with_ordinary(root, m):
    return m
