/* Upstream's version scripts name symbols that do not exist, which lld refuses by default. */
{ global: gone; *; };
